package canvas

// Most of a terminal is blank, and scrolling it moves blank over blank. So a surface remembers,
// for each row, one run of pixels that were filled with one colour, or found to have it, and not
// drawn on since. Runs move with the pixels, and where one lands on another there is nothing to
// compare or to copy.

// shortestRun is the fewest pixels that are worth remembering.
const shortestRun = 48

// run is the columns from x0 up to x1, which all hold the word color. It may be empty.
type run struct {
	x0, x1 int16
	color  uint32
}

func (r run) width() int { return int(r.x1) - int(r.x0) }

// within returns the part of r that falls in s once r is moved by dx.
func (r run) within(s span, dx int) run {
	x0, x1 := max(int(r.x0)+dx, s.x0), min(int(r.x1)+dx, s.x1)
	if x0 >= x1 {
		return run{}
	}
	return run{int16(x0), int16(x1), r.color}
}

// shared returns the columns in which both runs hold the same word.
func (r run) shared(other run) run {
	if r.color != other.color {
		return run{}
	}
	return r.within(span{int(other.x0), int(other.x1)}, 0)
}

// runs is what is known of one row. Only a roll finds and uses the indent.
type runs struct{ blank, indent run }

func (s *Surface) allRuns() []runs {
	if s.runs == nil {
		s.runs = make([]runs, s.Height)
	}
	return s.runs
}

func (s *Surface) blankOf(y int) run {
	if s.runs == nil {
		return run{}
	}
	return s.runs[y].blank
}

// noteBlank records that a span of row y was overwritten, with blank as a part of it. The newest
// run is the likeliest to scroll; without one, the longer remnant of the old run is kept.
func (s *Surface) noteBlank(y int, written span, blank run) {
	if s.runs == nil && blank.width() < shortestRun {
		return
	}
	row := &s.allRuns()[y]
	if written.x0 < int(row.indent.x1) {
		row.indent = run{}
	}
	switch old := row.blank; {
	case blank.width() >= shortestRun:
		row.blank = blank
	case old.within(written, 0).width() > 0 && old.shared(blank).width() < written.x1-written.x0:
		left, right := old.within(span{0, written.x0}, 0), old.within(span{written.x1, s.Width}, 0)
		if row.blank = left; right.width() > left.width() {
			row.blank = right
		}
	}
}
