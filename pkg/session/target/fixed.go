package target

import (
	"context"
)

// fixed is a console whose address was given outright.
type fixed struct {
	target *Target
	o      *overrides
}

func newFixed(t *Target, o *overrides) (Source, error) {
	t.Proxy = o.proxy
	if err := t.check(); err != nil {
		return nil, err
	}
	return &fixed{t, o}, nil
}

func (f *fixed) Resolve(context.Context) (*Target, error) { return f.o.apply(*f.target) }

func (f *fixed) Accepted() {}

func (f *fixed) Reopenable() bool { return f.o.reopenable() }

func (f *fixed) String() string { return f.target.String() }

func (f *fixed) Identity(key []byte) (Identity, error) {
	t, err := f.o.apply(*f.target)
	if err != nil {
		return Identity{}, err
	}
	return t.Identity(key)
}
