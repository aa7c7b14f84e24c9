package input

import (
	"context"
	"slices"
)

// Ticket is a job's place in the queue.
type Ticket struct {
	owner    *Owner
	serial   uint64
	items    int
	job      Job
	callback func(Sent, error)
	done     chan struct{}

	// Guarded by q.mu until done is closed.
	steps          []step
	typist         *typist
	started, ended bool
	sent           Sent
	err            error
}

// Fill gives a reserved place its job. The empty Job gives the place up.
func (t *Ticket) Fill(job Job) {
	q := t.owner.q
	q.mu.Lock()
	switch {
	case t.ended:
	case q.items+job.size() > maxItems:
		q.drop(ErrFull, func(other *Ticket) bool { return other == t })
	default:
		t.job, t.items = job, job.size()
		q.items += t.items
	}
	q.pumpAndUnlock()
}

// Done is closed once the job has been sent or has failed.
func (t *Ticket) Done() <-chan struct{} { return t.done }

// Wait returns once the job has been sent or has failed. If ctx ends first, the job stops
// and releases what it holds, the input that its owner has queued behind it is discarded,
// and the error is ErrStopped.
func (t *Ticket) Wait(ctx context.Context) (Sent, error) {
	select {
	case <-t.done:
		return t.sent, t.err
	case <-ctx.Done():
	}
	q := t.owner.q
	q.mu.Lock()
	defer q.mu.Unlock()
	if !t.ended {
		q.stopFrom(t)
		q.wake()
	}
	return t.sent, t.err
}

// Stop ends a job early, as Wait does, but spares the input behind it.
func (t *Ticket) Stop() (Sent, error) {
	q := t.owner.q
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stop(ErrStopped, func(other *Ticket) bool { return other == t })
	q.wake()
	return t.sent, t.err
}

// stopFrom stops a job and its owner's later ones, so that no Enter follows half a command.
func (q *Queue) stopFrom(first *Ticket) {
	q.stop(ErrStopped, func(t *Ticket) bool { return t.owner == first.owner && t.serial >= first.serial })
}

// stop ends the chosen jobs early. What is left of them is only their releases.
func (q *Queue) stop(err error, chosen func(*Ticket) bool) {
	for _, t := range q.tickets {
		switch {
		case !chosen(t) || t.err != nil:
		case t.started:
			t.err = err
			t.windDown()
			q.dev.pace.cutRest()
		case t.job.releases():
			// Discarding it would leave down a key that an earlier job pressed.
			t.err = err
			t.job.steps = onlyReleases(t.job.steps)
		}
	}
	q.drop(err, func(t *Ticket) bool { return t.err == nil && chosen(t) })
}

// windDown cuts a started job down to what leaves the keyboard and pointer in order.
func (t *Ticket) windDown() {
	if t.typist == nil {
		t.steps = onlyReleases(t.steps)
		return
	}
	// A character that is under way is finished: half of one could leave a dead key pending.
	if t.typist.chars = nil; t.typist.unbegun {
		t.steps = nil
	}
	t.steps = slices.DeleteFunc(t.steps, func(s step) bool { return s.op == opRest })
}

// fail stops a job that cannot go on. Input queued behind it is not affected.
func (t *Ticket) fail(err error) {
	t.err = err
	t.windDown()
}
