package httpapi

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
)

// events streams a feed as server-sent events.
func (f *Face) events(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	names := strings.FieldsFunc(strings.Join(query["names"], ","), func(r rune) bool { return r == ',' || r == ' ' })
	known := dispatch.Hello().SupportedEvents
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) }) {
		return control.Errorf(control.ErrBadParams, "names: must be some of %s", strings.Join(known, ","))
	}

	var source *feed
	var serial uint64
	// A browser that reconnects keeps the URL, so the header is the later of the two.
	if cursor := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("since")); cursor == "" {
		source = f.feeds.open(f.backend, names)
	} else {
		var err error
		if source, serial, err = f.feeds.resume(cursor, names); err != nil {
			return err
		}
	}
	defer f.feeds.leave(source)

	w.Header().Set("Content-Type", "text/event-stream")
	// The first cursor comes before any event, so that a quiet stream can be resumed too.
	fmt.Fprintf(w, "retry: 250\nid: %s\n\n", source.cursor(serial))
	for {
		ended := r.Context().Err() != nil
		entries, lost, more := source.after(serial)
		if lost > 0 {
			writeEvent(w, control.DroppedEvent{Count: uint32(min(lost, math.MaxUint32))})
		}
		for _, e := range entries {
			if serial = e.serial; slices.Contains(names, e.event.EventName()) {
				fmt.Fprintf(w, "id: %s\n", source.cursor(serial))
				writeEvent(w, e.event)
			}
		}
		if http.NewResponseController(w).Flush() != nil || ended {
			return nil
		}
		select {
		case <-more:
		case <-r.Context().Done():
		}
	}
}

func writeEvent(w io.Writer, e control.Event) {
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", e.EventName(), dispatch.AppendEvent(nil, e))
}
