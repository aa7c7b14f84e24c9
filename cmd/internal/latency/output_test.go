package latency

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/spicectl/spicectl/pkg/control/inproc"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func series(name string, took ...time.Duration) Series {
	s := Series{Name: name, RoundTrips: []Probe{{Took: ms / 2}}}
	for i, d := range took {
		s.Probes = append(s.Probes, Probe{At: time.Duration(i) * time.Second, Took: min(d, time.Second), TimedOut: d == lost})
	}
	return s
}

func finished(series ...Series) *Run {
	return &Run{Config: config(0), Took: time.Duration(len(series[0].Probes)) * time.Second, Series: series}
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	for n, want := range map[int]Percentiles{1: {1, 1, 1, 1, 1}, 3: {1, 2, 3, 3, 3}, 100: {1, 50, 90, 99, 100}, 201: {1, 101, 181, 199, 201}} {
		var values []Ms
		for i := range n {
			values = append(values, Ms(n-i))
		}
		if got := percentiles(values); got != want {
			t.Errorf("1 to %d: got %v, want %v", n, got, want)
		}
	}
}

func TestTextAndJSON(t *testing.T) {
	s := finished(series("a", 1500*time.Microsecond, 12*ms), series("b", 3*ms, lost), Series{Name: "c", Err: errors.New("refused")}).Summary()
	const want = `  samples  timeouts   p50      p90      p99      max  round trip  target
        2         0  1.50    12.00    12.00    12.00        0.50  a
        1         1  3.00  timeout  timeout  timeout        0.50  b
        0         0     -        -        -        -           -  c
        3         1  3.00  timeout  timeout  timeout        0.50  overall
`
	if got := s.Text(); !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "c failed: refused\n") {
		t.Errorf("got\n%s", got)
	}
	text, err := s.JSON()
	const b = `{"name":"b","samples":1,"timeouts":1,"prevented":0,"latency_ms":{"min":3,"p50":3,"p90":null,"p99":null,"max":null},`
	if !strings.Contains(strings.Join(strings.Fields(string(text)), ""), b) {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestLiveWritesSecondsAndShowsProgress(t *testing.T) {
	var csv, shown strings.Builder
	live := Live{CSV: &csv}
	for _, p := range series("", 250*ms, lost, 42*time.Microsecond).Probes {
		live.Add(p)
	}
	live.Show(&shown, false, 9)()
	if csv.String() != "0.250000\n0.000042\n" || shown.String() != "probes: 3 of 9, timeouts: 1, last: 0.04 ms, worst: 250.00 ms\n" {
		t.Errorf("the CSV is %q and the progress %q", csv.String(), shown.String())
	}
}

func html(t *testing.T, r *Run) string {
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	if bad := regexp.MustCompile(`NaN|Inf|Zgotmpl|%!|<script|<link|<img|url\(|src=|href=`).FindString(page.String()); bad != "" {
		t.Errorf("the page holds %s", bad)
	}
	return page.String()
}

func TestTheReportCountsEveryAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	many := make([]time.Duration, 200_000)
	for i := range many {
		many[i] = time.Duration(random.ExpFloat64() * float64(5*ms))
	}
	for want, took := range map[int][]time.Duration{0: {lost}, 1: {0}, 2: {ms, ms}, 3: {0, ms, lost, time.Second}, len(many): many} {
		page, got := html(t, finished(series("vm", took...))), 0
		for _, bar := range regexp.MustCompile(`ms: (\d+)</title>`).FindAllStringSubmatch(page, -1) {
			var n int
			_, _ = fmt.Sscan(bar[1], &n)
			got += n
		}
		if got != want || len(page) > 1<<20 {
			t.Errorf("the bars hold %d of %d samples, in a page of %d bytes", got, want, len(page))
		}
	}
}

func TestTheReportKeepsAServersTextAsText(t *testing.T) {
	page := html(t, finished(Series{Name: "<img>", Err: errors.New("<script>alert(1)</script>")}))
	if !strings.Contains(page, "&lt;img&gt; failed: &lt;script&gt;") {
		t.Errorf("got %s", page)
	}
}

func TestAxesPlaceValuesAtTheirLabels(t *testing.T) {
	for want, a := range map[string]*axis{
		"[{0 41} {20 41.5} {40 42} {60 42.5} {80 43} {100 43.5}]": fitAxis(41.2, 43.4, 100),
		"[{0 0.1} {20 1} {40 10} {60 100} {80 1000} {100 10000}]": fitAxis(0.3, 4000, 100),
	} {
		var got []string
		for _, tick := range a.ticks {
			got = append(got, fmt.Sprintf("{%.0f %s}", tick.At, tick.Label))
			if back := fmt.Sprintf("%.6g", a.value(tick.At)); back != tick.Label {
				t.Errorf("%s is drawn at the place of %s", tick.Label, back)
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAListAsPeopleSaveIt(t *testing.T) {
	const clean = "# fleet\nspice://a:1?password=x#y\n\nmy vm.vv\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	for _, text := range []string{
		clean, "\uFEFF" + clean, utf16, strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "\n", " \r\n\t"),
	} {
		if got, err := ReadList(strings.NewReader(text)); fmt.Sprint(got) != "[{spice://a:1?password=x#y line 2} {my vm.vv line 4}]" {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	if _, err := ReadList(strings.NewReader("a\n" + strings.Repeat("b", 1<<20))); err == nil || !strings.HasPrefix(err.Error(), "line 2") {
		t.Errorf("an endless line gave %v", err)
	}
}

func FuzzReadList(f *testing.F) {
	f.Add("# fleet\r\nspice://a:1\r\r b.vv \n")
	f.Add("\xff\xfea\x00\n\x00")
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := ReadList(strings.NewReader(text))
		for _, l := range list {
			if l.Text == "" || l.Text[0] == '#' || strings.ContainsAny(l.Text, "\r\n") {
				t.Errorf("%q is listed", l.Text)
			}
		}
	})
}

func TestTargetsAreNamedApartWithoutTheirSecrets(t *testing.T) {
	list := []Listed{{"https://127.0.0.1/SECRET1", "line 1"}, {"https://127.0.0.1/SECRET2", "line 2"}, {"spice://127.0.0.1:1?password=SECRET", "line 3"}}
	targets, err := InProcess(list, target.Overrides{}, inproc.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if names := targets[0].Name + targets[1].Name + targets[2].Name; targets[0].Name == targets[1].Name || strings.Contains(names, "SECRET") {
		t.Errorf("named %s", names)
	}
	_, err = InProcess(append(list, Listed{list[2].Text, "line 9"}), target.Overrides{}, inproc.Options{})
	if err == nil || !strings.HasPrefix(err.Error(), "line 9 repeats line 3") {
		t.Errorf("a repeated target gave %v", err)
	}
}
