package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/conformance/internal/host"
	"github.com/spicectl/spicectl/conformance/internal/play"
	"github.com/spicectl/spicectl/conformance/internal/script"
)

// runner is one run.
type runner struct {
	Options
	*suite
	hello play.Hello
}

func (s *suite) run(ctx context.Context, o Options) (*Report, error) {
	if err := o.complete(); err != nil {
		return nil, err
	}
	cases, err := s.selected(o.Run)
	if err = errors.Join(err, o.Known.check(s.cases)); err != nil {
		return nil, err
	}
	started := time.Now()
	r := &runner{Options: o, suite: s}
	report := &Report{Seed: o.Seed, Strict: o.Strict}
	if failure := r.greet(ctx); failure != nil {
		report.Results = append(report.Results, *failure)
		for _, c := range cases {
			if c.Name != failure.Name {
				report.Results = append(report.Results, Result{Case: describe(c), Status: Skipped, Reason: "the server did not answer hello"})
			}
		}
	} else {
		report.Server, report.Version = client.Printable(r.hello.Name), r.hello.Version
		report.Results = r.runAll(ctx, cases)
	}
	report.Seconds = time.Since(started).Seconds()
	return report, ctx.Err()
}

// greet learns what the server claims. No case can run without that, so a failure here is
// never a known one.
func (r *runner) greet(ctx context.Context) *Result {
	w := worker{runner: r}
	defer w.discard()
	c := r.cases[slices.IndexFunc(r.cases, func(c *script.Scenario) bool { return c.Name == helloCase })]
	result := Result{Case: describe(c), Status: Failed}
	set, err := w.setting(ctx)
	if err == nil {
		set.Timeout = max(set.Timeout, DefaultTimeout)
		r.hello, err = play.Greet(set)
	}
	if err == nil {
		return nil
	}
	w.explain(&result, set, err)
	return &result
}

func (r *runner) runAll(ctx context.Context, cases []*script.Scenario) []Result {
	queue := make(chan int, len(cases))
	for i := range cases {
		queue <- i
	}
	close(queue)
	results := make([]Result, len(cases))
	var workers sync.WaitGroup
	var progress sync.Mutex
	for range r.Jobs {
		workers.Go(func() {
			w := worker{runner: r}
			defer w.discard()
			for i := range queue {
				result := w.runCase(ctx, cases[i])
				if ctx.Err() != nil {
					return
				}
				results[i] = result
				if r.Progress != nil {
					progress.Lock()
					r.Progress(result)
					progress.Unlock()
				}
			}
		})
	}
	workers.Wait()
	return slices.DeleteFunc(results, func(r Result) bool { return r.Status == "" })
}

// worker runs cases one after another. Generated cases share its server until one fails;
// each scenario has a server and a guest of its own.
type worker struct {
	*runner
	host *host.Host
}

func (w *worker) discard() {
	if w.host != nil {
		w.host.Close()
		w.host = nil
	}
}

func (w *worker) setting(ctx context.Context) (set play.Setting, err error) {
	set = play.Setting{Contract: w.contract, Socket: w.Socket, Timeout: w.Timeout, Log: &client.Transcript{}}
	if w.Server != nil && w.host == nil {
		w.host, err = host.New(ctx, w.Server, max(w.Timeout, 2*DefaultTimeout))
	}
	if w.host != nil {
		set.Host, set.Socket = w.host, w.host.Socket
	}
	return set, err
}

func (w *worker) runCase(ctx context.Context, c *script.Scenario) Result {
	result := Result{Case: describe(c), Status: Passed}
	if result.Level, result.Reason = w.applies(c); result.Reason != "" {
		result.Status = Skipped
		return result
	}
	started := time.Now()
	if !c.Generated {
		w.discard()
		defer w.discard()
	}
	set, err := w.setting(ctx)
	if err == nil {
		result.Step, err = play.Play(set, c)
	}
	if err != nil {
		w.explain(&result, set, err)
		w.discard()
	}
	w.grade(&result, err != nil)
	result.Seconds = time.Since(started).Seconds()
	return result
}

func (w *worker) explain(result *Result, set play.Setting, err error) {
	result.Reason, result.Transcript = client.Printable(err.Error()), set.Log.Lines()
	result.Repeat = w.repeat(result.Name)
	if v, ok := errors.AsType[*client.Violation](err); ok {
		rule := w.rules[v.Rule]
		result.Rule, result.Level, result.RuleText = rule.Name, rule.Level, rule.Text
	}
	if w.host != nil {
		if ended := w.host.Ended(); ended != "" && !strings.HasPrefix(result.Step, "server exits") {
			result.Reason = fmt.Sprintf("%s (%s)", result.Reason, client.Printable(ended))
		}
		result.Output = lastLines(w.host.Output())
	}
}

func (w *worker) grade(result *Result, failed bool) {
	entry := w.Known.find(result.Name)
	switch {
	case entry != nil && failed:
		result.Status, result.Known = KnownFailure, entry.reason
	case entry != nil && !entry.flaky:
		result.Status, result.Known, result.Repeat = UnexpectedPass, entry.reason, w.repeat(result.Name)
		result.Reason = fmt.Sprintf("it passed, but %s:%d expects it to fail", w.Known.file, entry.line)
	case failed && (w.Strict || result.Level == script.Must):
		result.Status = Failed
	case failed:
		result.Status = Warned
	}
}
