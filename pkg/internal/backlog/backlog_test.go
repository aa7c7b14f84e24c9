package backlog

import (
	"slices"
	"testing"
)

func TestDropsOldestAndKeepsOrder(t *testing.T) {
	q := New[int](3)
	for i := range 10 {
		q.Put(i, i == 1 || i == 8)
	}
	if values, dropped := q.Take(); !slices.Equal(values, []int{1, 6, 7, 8, 9}) || dropped != 5 {
		t.Errorf("got %v and %d dropped", values, dropped)
	}
	if values, dropped := q.Take(); len(values) != 0 || dropped != 0 {
		t.Errorf("then got %v and %d dropped", values, dropped)
	}
}
