package lab_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/spicectl/spicectl/conformance/lab"
)

// TestNothingOutlivesAKilledTest runs itself as the victim. The victim's grandchild, which
// ignores SIGTERM, shares its standard output, so that pipe ends only when all are gone.
func TestNothingOutlivesAKilledTest(t *testing.T) {
	if os.Getenv("LAB_VICTIM") != "" {
		cmd := exec.Command("sh", "-c", `trap '' TERM; sleep 120 & printf x; wait`)
		cmd.Stdout = os.Stdout
		<-lab.Spawn(t, cmd).Done()
		return
	}
	r, w, err := os.Pipe()
	lab.Check(t, err)
	defer r.Close()
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stdout = append(os.Environ(), "LAB_VICTIM=1"), w
	victim := lab.Spawn(t, cmd)
	w.Close()
	lab.Check(t, r.SetReadDeadline(time.Now().Add(lab.Patience)))
	_, err = r.Read(make([]byte, 1))
	lab.Check(t, err)
	lab.Check(t, victim.Signal(syscall.SIGKILL))
	if _, err := io.ReadAll(r); err != nil {
		t.Fatalf("a process is still running: %v", err)
	}
}

type verdict struct {
	testing.TB
	got string
}

func (v *verdict) Skip(...any)  { v.got += "skip" }
func (v *verdict) Fatal(...any) { v.got += "fail" }

func TestAMissingToolFailsOnlyInCI(t *testing.T) {
	err := lab.Find("sh", "no-such-tool")
	if !errors.Is(err, lab.ErrMissing) {
		t.Fatalf("got %v", err)
	}
	for ci, want := range map[bool]string{false: "skip", true: "fail"} {
		t.Setenv("CI", fmt.Sprint(ci))
		v := &verdict{TB: t}
		if lab.Check(v, err); v.got[:4] != want {
			t.Errorf("CI=%v: %s, want %s", ci, v.got, want)
		}
	}
}
