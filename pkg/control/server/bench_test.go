package server_test

import (
	"strings"
	"testing"
)

// BenchmarkRequests is the cost of framing, validation and dispatch, with no SPICE behind them.
func BenchmarkRequests(b *testing.B) {
	for name, line := range map[string]string{
		"status":   `{"id":1,"method":"status","params":{}}`,
		"send_key": key(`{"scancode":28,"state":"press"}`),
	} {
		b.Run(name, func(b *testing.B) {
			path, _ := serve(b, &backend{})
			p := greet(b, path)
			const depth = 100
			batch := []byte(strings.Repeat(line+"\n", depth))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i%depth == 0 {
					_, _ = p.Write(batch)
				}
				if _, err := p.r.ReadSlice('\n'); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
