package guest

import (
	"context"
	"fmt"
	"slices"
)

// Forget empties the records of keys, text, pointer events and monitor layouts.
func (g *Guest) Forget() {
	defer g.change()()
	g.keyboard.bytes, g.keyboard.times, g.keyboard.text = nil, nil, nil
	g.mouse.events, g.agent.monitors = nil, nil
}

func record[T any](g *Guest, list *[]T, item T) {
	if !g.options.Unrecorded {
		*list = append(*list, item)
	}
}

func snapshot[T any](g *Guest, list *[]T) []T {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(*list)
}

func waitFor[T any](ctx context.Context, g *Guest, what string, list *[]T, n int) ([]T, error) {
	err := g.wait(ctx, fmt.Sprint(n, " ", what), func() bool { return len(*list) >= n })
	return snapshot(g, list), err
}
