//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const floor = "floor"

// row is one measure. Less is always better.
type row struct {
	name string
	// goal is how many times better than the best peer the first column should be; 0 is none.
	goal float64
	// quantile of the samples is the figure; 0 means the median.
	quantile float64
}

type table struct {
	columns []string
	rows    []row
	samples map[row]map[string][]float64
	wrong   map[string]int // timed screenshots that were not the truth, by contestant
}

func (t *table) column(name string) {
	if !slices.Contains(t.columns, name) {
		t.columns = append(t.columns, name)
	}
}

func (t *table) add(r row, contestant string, sample float64) {
	if t.samples == nil {
		t.samples = map[row]map[string][]float64{}
	}
	if t.samples[r] == nil {
		t.rows, t.samples[r] = append(t.rows, r), map[string][]float64{}
	}
	t.column(contestant)
	t.samples[r][contestant] = append(t.samples[r][contestant], sample)
}

func (t *table) addWrong(contestant string) {
	if t.wrong == nil {
		t.wrong = map[string]int{}
	}
	t.wrong[contestant]++
}

// wrongPictures fails the run if the judged server gave one.
func (t *table) wrongPictures() error {
	if t.wrong[t.columns[0]] > 0 {
		return errors.New(t.columns[0] + " gave a wrong picture")
	}
	return nil
}

func ms(d time.Duration) float64 { return d.Seconds() * 1e3 }
func us(d time.Duration) float64 { return d.Seconds() * 1e6 }

// figure is NaN for a contestant that did not take part.
func (t *table) figure(r row, contestant string) float64 {
	samples := slices.Sorted(slices.Values(t.samples[r][contestant]))
	if len(samples) == 0 {
		return math.NaN()
	}
	return samples[int(cmp.Or(r.quantile, 0.5)*float64(len(samples)))]
}

func short(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (t *table) markdown() string {
	if len(t.rows) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "| Work | %s | Lead | Goal |\n|---|%s\n", strings.Join(t.columns, " | "), strings.Repeat("--:|", len(t.columns)+2))
	for _, r := range t.rows {
		fmt.Fprintf(&b, "| %s |", r.name)
		best := math.Inf(1)
		for _, c := range t.columns {
			x := t.figure(r, c)
			if fmt.Fprintf(&b, " %s |", short(x)); x < best && c != floor && !strings.HasPrefix(c, t.columns[0]) {
				best = x
			}
		}
		switch lead := best / t.figure(r, t.columns[0]); {
		case r.goal == 0 || math.IsInf(best, 1) || math.IsNaN(lead):
			b.WriteString(" | |\n")
		case lead < r.goal:
			fmt.Fprintf(&b, " **%.2f×** | %g×, missed |\n", lead, r.goal)
		default:
			fmt.Fprintf(&b, " %s× | %g× |\n", short(lead), r.goal)
		}
	}
	for _, c := range t.columns {
		if t.wrong[c] > 0 {
			fmt.Fprintf(&b, "\n%d of the screenshots from %s were wrong, and are not counted.\n", t.wrong[c], c)
		}
	}
	return b.String()
}
