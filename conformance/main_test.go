package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/internal/play"
	"github.com/spicectl/spicectl/conformance/lab"
)

// spicectl is the built daemon: the suite may not import it, and meets it as it would any other.
var spicectl string

// patience is the timeout of a wait that should succeed, however loaded the machine.
const patience = 30 * time.Second

func TestMain(m *testing.M) {
	// These tests mostly wait, so more run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	dir, err := os.MkdirTemp("", "conformance")
	if err != nil {
		panic(err)
	}
	spicectl = filepath.Join(dir, "spicectl")
	if err := lab.Build(dir, "../cmd/spicectl", "../cmd/spicectl-conformance"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		os.RemoveAll(dir)
		os.Exit(code)
	}))
}

// readSources makes go test's cache notice a change in the daemon, which nothing here imports.
var readSources = sync.OnceFunc(func() {
	for _, dir := range []string{"../cmd", "../pkg"} {
		_ = filepath.WalkDir(dir, func(_ string, _ fs.DirEntry, err error) error { return err })
	}
})

func ours() []string {
	readSources()
	return []string{spicectl, "--direct", "{host}:{port}", "--control-socket", "{socket}"}
}

var loaded = sync.OnceValues(func() (*suite, error) { return loadSuite(1) })

func theSuite(t testing.TB) *suite {
	t.Helper()
	s, err := loaded()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var greeted = sync.OnceValues(func() (play.Hello, error) {
	s, err := loaded()
	r := runner{suite: s, Options: Options{Command: ours()}}
	if err = errors.Join(err, r.complete()); err != nil {
		return play.Hello{}, err
	}
	if failure := r.greet(context.Background()); failure != nil {
		err = errors.New(failure.Detail())
	}
	return r.hello, err
})

func ourHello(t testing.TB) play.Hello {
	t.Helper()
	hello, err := greeted()
	if err != nil {
		t.Fatal(err)
	}
	return hello
}

func mustRun(t testing.TB, o Options) *Report {
	t.Helper()
	o.Seed = 1
	report, err := theSuite(t).run(context.Background(), o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// under selects a case, or all the cases of a rule or a verb.
func under(names ...string) *regexp.Regexp {
	return regexp.MustCompile("^(" + strings.Join(names, "|") + ")(/|$)")
}

// runCommand runs the suite as its users do, which is also several times as fast as under
// the race detector. The tests of faulty servers keep the suite's own code under that.
func runCommand(t *testing.T, server []string, flags ...string) *Report {
	t.Helper()
	cmd := exec.Command(spicectl+"-conformance", slices.Concat(flags, []string{"--strict", "--json", "-", "--"}, server)...)
	cmd.Stderr = t.Output()
	out, exit := cmd.Output()
	var report Report
	if err := json.Unmarshal(out, &report); err != nil || report.OK() != (exit == nil) {
		t.Fatalf("the command ended with %v, and its report gave %v", exit, err)
	}
	return &report
}

func text(r *Report) string {
	var out strings.Builder
	_ = r.WriteText(&out, false)
	return out.String()
}
