// Package datemath is the arithmetic on dates that Solr and Elasticsearch have in common. They write
// NOW-1DAY/DAY and now-1d/d, and differ in the names alone.
package datemath

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// Unit is a number of months or days, which vary in length, or else a duration.
type Unit struct {
	months, days int
	duration     time.Duration
}

// The units. A week starts on Monday.
var (
	Year        = Unit{months: 12}
	Month       = Unit{months: 1}
	Week        = Unit{days: 7}
	Day         = Unit{days: 1}
	Hour        = Unit{duration: time.Hour}
	Minute      = Unit{duration: time.Minute}
	Second      = Unit{duration: time.Second}
	Millisecond = Unit{duration: time.Millisecond}
)

// farthestYear keeps microseconds since 1970 within 64 bits, which they fill in 292,000 years.
const farthestYear = 200_000

// Apply takes steps such as +1d, -2h and /M from t, in its zone. With roundUp, rounding gives the unit's
// last microsecond and not its first. It reports false if a step is malformed or leads out of range.
func Apply(t time.Time, steps string, units map[string]Unit, roundUp bool) (time.Time, bool) {
	for steps != "" {
		operator, step := steps[0], steps[1:]
		steps = ""
		if end := strings.IndexAny(step, "+-/"); end >= 0 {
			step, steps = step[:end], step[end:]
		}
		name := strings.TrimLeft(step, "0123456789")
		unit, known := units[name]
		amount, err := strconv.ParseInt(cmp.Or(strings.TrimSuffix(step, name), "1"), 10, 32)
		switch {
		case !known || err != nil:
			return t, false
		case operator == '+':
			t = unit.add(t, amount)
		case operator == '-':
			t = unit.add(t, -amount)
		case operator != '/' || amount != 1:
			return t, false
		case roundUp:
			t = unit.start(unit.add(unit.start(t), 1)).Add(-time.Microsecond)
		default:
			t = unit.start(t)
		}
		if max(t.Year(), -t.Year()) > farthestYear {
			return t, false
		}
	}
	return t, true
}

func (u Unit) add(t time.Time, amount int64) time.Time {
	if u.duration != 0 {
		// A Duration holds only 292 years.
		seconds, rest := amount*int64(u.duration/time.Second), amount*int64(u.duration%time.Second)
		return time.Unix(t.Unix()+seconds, int64(t.Nanosecond())+rest).In(t.Location())
	}
	_, offset := t.Zone()
	wall := t.UTC().Add(time.Duration(offset) * time.Second)
	moved := wall.AddDate(0, int(amount)*u.months, int(amount)*u.days)
	// A month after 31 January is the last day of February, where AddDate runs on into March.
	if u.months != 0 && moved.Day() != wall.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	if same, ok := withOffset(moved, t.Location(), offset); ok {
		return same
	}
	return OnClock(moved, t.Location())
}

func (u Unit) start(t time.Time) time.Time {
	year, month, day := t.Date()
	switch u {
	case Year:
		month, day = time.January, 1
	case Month:
		day = 1
	case Week:
		day -= (int(t.Weekday()) + 6) % 7
	case Day:
	default:
		_, seconds := t.Zone()
		offset := time.Duration(seconds) * time.Second
		return t.Add(offset).Truncate(u.duration).Add(-offset)
	}
	return OnClock(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), t.Location())
}
