package input

import (
	"context"
	"slices"
)

// Owner is one source of input, such as a control client. The keys and buttons that it
// holds are released when it leaves.
type Owner struct {
	q          *Queue
	background bool
	left       bool // guarded by q.mu
	used       bool // guarded by q.mu
}

// NewOwner returns a new source of input.
func (q *Queue) NewOwner() *Owner { return &Owner{q: q} }

// NewBackgroundOwner returns an owner whose input Last leaves out, such as a keep-awake key.
func (q *Queue) NewBackgroundOwner() *Owner { return &Owner{q: q, background: true} }

// Used reports whether the owner has queued anything.
func (o *Owner) Used() bool {
	o.q.mu.Lock()
	defer o.q.mu.Unlock()
	return o.used
}

// Submit queues a job, or returns ErrFull, ErrStopped if the owner has left, or the error
// given to Suspend or Close. Once it has accepted a job it calls done, unless that is nil,
// exactly once: possibly before it returns. done must not block.
func (o *Owner) Submit(job Job, done func(Sent, error)) (*Ticket, error) {
	t, err := o.Enqueue(job, done)
	if err == nil {
		o.q.Flush()
	}
	return t, err
}

// Enqueue is Submit without the sending, for which the caller must call [Queue.Flush].
func (o *Owner) Enqueue(job Job, done func(Sent, error)) (*Ticket, error) {
	q := o.q
	q.mu.Lock()
	defer q.mu.Unlock()
	err := q.refusal
	switch {
	case err != nil:
	case o.left:
		err = ErrStopped
	case len(q.tickets) >= maxJobs || q.items+job.size() > maxItems:
		err = ErrFull
	}
	if err != nil {
		return nil, err
	}
	return q.enqueue(o, job, done), nil
}

// Reserve takes a place in the queue for a job that is not known yet, such as a click
// that waits for the size of the screen. Nothing passes it until Fill is called.
func (o *Owner) Reserve() (*Ticket, error) { return o.Submit(Job{reserved: true}, nil) }

// Do submits a job and waits for it.
func (o *Owner) Do(ctx context.Context, job Job) (Sent, error) {
	t, err := o.Submit(job, nil)
	if err != nil {
		return Sent{}, err
	}
	return t.Wait(ctx)
}

func (q *Queue) enqueue(o *Owner, job Job, done func(Sent, error)) *Ticket {
	q.serial++
	t := &Ticket{owner: o, serial: q.serial, items: job.size(), job: job, callback: done, done: make(chan struct{})}
	q.items += t.items
	q.tickets = append(q.tickets, t)
	o.used = true
	return t
}

// Leave ends the owner. Its typing stops, and what it had queued behind that is discarded;
// its other input is still delivered, and then its keys and buttons are released. Leave
// waits for that until ctx ends, unless there is no channel to send it on yet. Either way,
// it all comes before any input that is submitted later.
func (o *Owner) Leave(ctx context.Context) error {
	q := o.q
	q.mu.Lock()
	if o.left = true; !o.used {
		q.mu.Unlock()
		return nil
	}
	if i := slices.IndexFunc(q.tickets, func(t *Ticket) bool { return t.owner == o && t.job.layout != nil }); i >= 0 {
		q.stopFrom(q.tickets[i])
	}
	var cleaned <-chan struct{} = passed
	if slices.ContainsFunc(q.tickets, func(t *Ticket) bool { return t.owner == o }) || q.dev != nil && q.dev.holdsFor(o) {
		t := q.enqueue(o, Job{sweep: sweepOwn}, nil)
		if q.dev != nil {
			cleaned = t.done
		}
	}
	q.wake()
	q.mu.Unlock()
	select {
	case <-cleaned:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ReleaseAll stops every owner's queued input, and then releases every key and button.
// It works on a full queue.
func (o *Owner) ReleaseAll() (*Ticket, error) {
	q := o.q
	q.mu.Lock()
	if err := q.refusal; err != nil {
		q.mu.Unlock()
		return nil, err
	}
	q.stop(ErrStopped, func(t *Ticket) bool { return t.job.sweep == sweepNone })
	// The sweep does the work of the releases that stop has spared.
	q.drop(ErrStopped, func(t *Ticket) bool { return !t.started && t.job.sweep == sweepNone })
	if len(q.tickets) >= maxJobs {
		q.pumpAndUnlock()
		return nil, ErrFull
	}
	if len(q.tickets) > 0 && q.tickets[0].typist != nil {
		q.tickets[0].typist.lifted = nil
	}
	t := q.enqueue(o, Job{sweep: sweepAll}, nil)
	q.pumpAndUnlock()
	return t, nil
}
