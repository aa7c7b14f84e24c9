package dispatch

import (
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/base64"

	"github.com/spicectl/spicectl/pkg/control"
)

// appender writes a value as JSON. replies.gen.go builds one for each type from those
// here, since reflection took most of the time of a status or an event.
type appender[T any] = func(b []byte, v T) []byte

// enclose makes brackets of a run of items from start on, each of which follows a comma.
func enclose(b []byte, start int, brackets string) []byte {
	if len(b) == start {
		return append(b, brackets...)
	}
	b[start] = brackets[0]
	return append(b, brackets[1])
}

func appendBool(b []byte, v bool) []byte { return strconv.AppendBool(b, v) }

func appendFloat64(b []byte, v float64) []byte { return strconv.AppendFloat(b, v, 'f', -1, 64) }

func appendRequestID(b []byte, id control.RequestID) []byte { return append(b, id.String()...) }

func appendInteger[T whole](b []byte, v T) []byte {
	if v < 0 {
		return strconv.AppendInt(b, int64(v), 10)
	}
	return strconv.AppendUint(b, uint64(v), 10)
}

func appendString[T ~string](b []byte, v T) []byte {
	b, _ = jsontext.AppendQuote(b, v) // bad UTF-8 from a guest or a server becomes U+FFFD
	return b
}

func appendBytes(b, v []byte) []byte {
	return append(append(append(b, '"'), base64.StdEncoding.EncodeToString(v)...), '"')
}

func orNull[T any](value appender[T]) appender[*T] {
	return func(b []byte, v *T) []byte {
		if v == nil {
			return append(b, "null"...)
		}
		return value(b, *v)
	}
}

func listOf[T any](item appender[T]) appender[[]T] {
	return func(b []byte, items []T) []byte {
		start := len(b)
		for _, v := range items {
			b = item(append(b, ','), v)
		}
		return enclose(b, start, "[]")
	}
}

func mapOf[T any](item appender[T]) appender[map[string]T] {
	return func(b []byte, items map[string]T) []byte {
		start := len(b)
		for _, name := range slices.Sorted(maps.Keys(items)) {
			b = item(append(appendString(append(b, ','), name), ':'), items[name])
		}
		return enclose(b, start, "{}")
	}
}

// AppendEvent appends an event's data as JSON.
func AppendEvent(b []byte, e control.Event) []byte { return appendValue(b, e) }
