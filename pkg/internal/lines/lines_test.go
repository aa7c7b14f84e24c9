package lines

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestNext(t *testing.T) {
	const limit = 100_000
	long := strings.Repeat("x", limit)
	for _, c := range []struct {
		text string
		want []string
		end  error
	}{
		{"a\n\n \r\nb\r\nc", []string{"a", "b\r", "c"}, io.EOF},
		{long + "\na\n", []string{long, "a"}, io.EOF},
		{"a\n" + long + "x\nb\n", []string{"a"}, ErrTooLong},
	} {
		r := NewReader(strings.NewReader(c.text), limit)
		var got []string
		line, err := r.Next()
		for ; err == nil; line, err = r.Next() {
			got = append(got, string(line))
		}
		if !slices.Equal(got, c.want) || !errors.Is(err, c.end) {
			t.Errorf("%.20q: got %.20q, then %v", c.text, got, err)
		}
	}
}
