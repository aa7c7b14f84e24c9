package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
)

const repository = "../../.."

var (
	fencedBlock  = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	inlineLink   = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN_ -]`)
	savedPicture = regexp.MustCompile(`(?:-o|--output) (\S+\.png)`)
)

// manualPages gives the text of the README and of each page in docs/, by path.
func manualPages(t *testing.T) map[string]string {
	paths, err := filepath.Glob(repository + "/docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	pages := map[string]string{}
	for _, path := range append(paths, repository+"/README.md") {
		text, err := os.ReadFile(path)
		lab.Check(t, err)
		pages[path] = string(text)
	}
	return pages
}

func TestManualExamples(t *testing.T) {
	ran := 0
	for path, text := range manualPages(t) {
		for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
			switch block[1] {
			case "sh":
				ran++
				t.Run(filepath.Base(path), func(t *testing.T) { runExample(t, block[2]) })
			case "bash", "shell", "py":
				t.Errorf("%s: no test runs a %q block; mark it sh, python or console", path, block[1])
			}
		}
	}
	if ran == 0 {
		t.Error("the manual has no sh block")
	}
}

// runExample runs a script against a QEMU of its own, with the files that the manual names.
func runExample(t *testing.T, script string) {
	t.Parallel()
	for _, tool := range []string{"curl", "socat"} {
		if strings.Contains(script, tool) {
			lab.Need(t, tool)
		}
	}
	sh, options := newShell(t), lab.Options{}
	if strings.Contains(script, "spice+tls:") {
		options = lab.Options{Password: consoleTicket, TLS: lab.TLS(t, "node1"), TLSOnly: true}
		lab.Check(t, options.TLS.Write(sh.dir))
		lab.Check(t, os.WriteFile(filepath.Join(sh.dir, "ticket"), []byte(consoleTicket+"\n"), 0o600))
	}
	vm := lab.Keys(t, options)
	sh.writeConsole("console.vv", vm.Port, "")
	script = strings.NewReplacer(
		"5900", strconv.Itoa(vm.Port), "5901", strconv.Itoa(vm.TLSPort), "5930", strconv.Itoa(lab.FreePort(t)),
	).Replace(script)

	// The last wait never ends if the example leaves a job running.
	p := lab.Spawn(t, sh.command(script+"wait"))
	if status := exitStatus(t, p); status != 0 || strings.Contains(p.Output(), `"ok":false`) {
		t.Fatalf("%sexit %d:\n%s", script, status, p.Output())
	}
	for _, saved := range savedPicture.FindAllStringSubmatch(script, -1) {
		if _, err := sh.picture(saved[1]); err != nil {
			t.Errorf("%s: %v", saved[1], err)
		}
	}
	if left := sh.expect(0, "spicectl sessions --json"); left != "[]\n" {
		t.Errorf("%sleaves a daemon:\n%s", script, left)
	}
}

func TestManualLinks(t *testing.T) {
	pages := manualPages(t)
	for path, text := range pages {
		for _, link := range inlineLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(text, ""), -1) {
			if err := followLink(path, link[1]); err != nil {
				t.Errorf("%s: %v", filepath.Base(path), err)
			}
		}
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(pages[repository+"/README.md"], "(docs/"+name) {
			t.Errorf("the README does not list %s", name)
		}
	}
}

// followLink finds a relative link's file, and its heading by GitHub's rule for anchors.
func followLink(page, link string) error {
	if strings.Contains(link, "://") {
		return nil
	}
	file, anchor, _ := strings.Cut(link, "#")
	if file != "" {
		page = filepath.Join(filepath.Dir(page), file)
	}
	if _, err := os.Stat(page); err != nil || anchor == "" {
		return err
	}
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	headings := heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(string(text), ""), -1)
	if !slices.ContainsFunc(headings, func(h []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
	}) {
		return fmt.Errorf("%s names no heading", link)
	}
	return nil
}
