package latency

import (
	"math"
	"strconv"
)

// axis maps values to places from 0 to length, which is negative for one that points up.
type axis struct {
	low, high, length float64
	log               bool
	ticks             []tick
}

type tick struct {
	At    float64
	Label string
}

// finest is the resolution of a latency, in milliseconds, and keeps logarithms finite.
const finest = 0.001

// fitAxis is logarithmic where a stall would otherwise squeeze the usual values into a corner.
func fitAxis(low, high, length float64) *axis {
	if low = max(low, finest); high < 30*low {
		return linearAxis(low, high, length)
	}
	first, last := int(math.Floor(math.Log10(low))), int(math.Ceil(math.Log10(high)))
	a := &axis{low: math.Pow10(first), high: math.Pow10(last), length: length, log: true}
	for power := first; power <= last; power++ {
		a.mark(math.Pow10(power))
		if power < last && last-first <= 4 {
			a.mark(3 * math.Pow10(power))
		}
	}
	return a
}

// linearAxis has up to seven ticks, at multiples of 1, 2 or 5 times a power of ten.
func linearAxis(low, high, length float64) *axis {
	high = max(high, low+50*finest)
	rough := (high - low) / 6
	step := math.Pow10(int(math.Floor(math.Log10(rough))))
	for _, times := range []float64{1, 2, 5, 10} {
		if times*step >= rough {
			step *= times
			break
		}
	}
	first, last := math.Floor(low/step), math.Ceil(high/step)
	a := &axis{low: first * step, high: last * step, length: length}
	for n := first; n <= last; n++ {
		a.mark(n * step)
	}
	return a
}

func (a *axis) mark(value float64) {
	a.ticks = append(a.ticks, tick{a.place(value), strconv.FormatFloat(math.Round(value/finest)/(1/finest), 'f', -1, 64)})
}

func (a *axis) place(value float64) float64 {
	if a.log {
		return a.length * math.Log(max(value, a.low)/a.low) / math.Log(a.high/a.low)
	}
	return a.length * (value - a.low) / (a.high - a.low)
}

// value is the inverse of place.
func (a *axis) value(place float64) float64 {
	if a.log {
		return a.low * math.Pow(a.high/a.low, place/a.length)
	}
	return a.low + (a.high-a.low)*place/a.length
}
