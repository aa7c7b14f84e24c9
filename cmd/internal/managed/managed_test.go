package managed

import (
	"os"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
)

func TestALateReleaseSparesASuccessor(t *testing.T) {
	f := Folder(t.TempDir())
	starters, err := f.claim("vm")
	lab.Check(t, err)
	lab.Check(t, os.Remove(starters.Name())) // as its daemon does on failing
	successors, err := f.claim("vm")
	lab.Check(t, err)
	defer successors.Close()
	f.release("vm", starters)
	if _, inUse, err := f.lookup("vm"); !inUse {
		t.Errorf("the successor has lost its name: %v", err)
	}
}

func TestTheLogIsBounded(t *testing.T) {
	file, err := Folder(t.TempDir()).openLog("vm")
	lab.Check(t, err)
	defer file.Close()
	log := newLog(file, false)
	for i := range 3000 {
		log.Warn(strings.Repeat("x", 1000), "n", i)
	}
	text, err := os.ReadFile(file.Name())
	if err != nil || len(text) > maxLog || !strings.HasPrefix(string(text), "(the log was full") || !strings.HasSuffix(string(text), "n=2999\n") {
		t.Errorf("%d bytes, from %.60q: %v", len(text), text, err)
	}
}
