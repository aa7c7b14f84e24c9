package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const knownSample = "# ours\n\nschema/*/missing: café: soon\n  flaky\tone-client/busy :  a race  \n"

func TestKnownFailuresAsEditorsSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(knownSample)
	for _, saved := range []string{
		knownSample, "\ufeff" + knownSample, utf16, strings.TrimSpace(knownSample),
		strings.ReplaceAll(knownSample, "\n", "\r\n"), strings.ReplaceAll(knownSample, "\n", "\r"),
	} {
		file := filepath.Join(t.TempDir(), "known.txt")
		if err := os.WriteFile(file, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		k, err := ReadKnown(file)
		if err != nil {
			t.Fatalf("%q: %v", saved, err)
		}
		wild, flaky := k.find("schema/paste/text/missing"), k.find("one-client/busy")
		if wild == nil || wild.reason != "café: soon" || wild.flaky || flaky == nil || !flaky.flaky || flaky.line != 4 || k.find("one-client/busy-2") != nil {
			t.Errorf("%q: got %+v", saved, k.entries)
		}
	}
}

func TestKnownFailuresNeedAReasonAndACase(t *testing.T) {
	for saved, want := range map[string]string{
		"one-client/busy":        "k:1: expected a case's name, a colon and the reason",
		"\none-client/busy:":     "k:2: expected",
		"one-client/bust: typo":  "k:1: no case is named one-client/bust",
		"one-client: not a case": "k:1: no case is named one-client",
	} {
		k, err := parseKnown("k", saved)
		if err == nil {
			err = k.check(theSuite(t).cases)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", saved, err, want)
		}
	}
}

func FuzzKnown(f *testing.F) {
	f.Add(knownSample)
	f.Fuzz(func(t *testing.T, saved string) {
		k, err := parseKnown("k", saved)
		if err != nil {
			return
		}
		for _, e := range k.entries {
			if k.find(e.name) == nil {
				t.Errorf("%q does not match itself", e.name)
			}
		}
	})
}
