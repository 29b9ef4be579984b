package esapi

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"sluice/search"
)

// calendar reads and prints the dates of one clause.
type calendar struct {
	format dateFormat
	// zone is UTC when nil.
	zone *time.Location
}

// read takes a setting, and reports whether it is one of these.
func (c *calendar) read(d *decoder, key string, v value) bool {
	switch key {
	case "format":
		c.format = d.dateFormat(v)
	case "time_zone":
		c.zone = d.timeZone(v)
	default:
		return false
	}
	return true
}

func (d *decoder) timeZone(v value) *time.Location {
	name := d.text("time_zone", v)
	if zone := parseOffset(strings.TrimPrefix(strings.TrimPrefix(name, "UTC"), "GMT")); zone != nil {
		return zone
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		d.invalid("[time_zone] must be an offset such as +08:00 or a name such as Asia/Shanghai, not [%s]", name)
		return nil
	}
	return zone
}

// parseOffset reads Z, +08, +0800 or +08:00, and returns nil for anything else.
func parseOffset(text string) *time.Location {
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse(layout, text); err == nil {
			_, seconds := t.Zone()
			return time.FixedZone(text, seconds)
		}
	}
	return nil
}

func (c calendar) location() *time.Location { return cmp.Or(c.zone, time.UTC) }

func (c calendar) print(t time.Time) string { return c.format.print(t.In(c.location())) }

// date reads a date with its arithmetic, such as now-1d/d or 2024-01-31||+1M. With roundUp, a rounded
// or partial date stands for its last moment.
func (c calendar) date(now time.Time, text string, roundUp bool) (search.Value, error) {
	t := now
	steps, ok := strings.CutPrefix(text, "now")
	if !ok {
		anchor, rest, computed := strings.Cut(text, "||")
		t, ok = c.format.parse(anchor, c.location(), roundUp && !computed)
		steps = rest
	}
	if ok {
		t, ok = applySteps(t.In(c.location()), steps, roundUp)
	}
	if !ok {
		return search.Value{}, badSearch(typeParse, "cannot read [%.80s] as a date: write 2024-03-01T15:30:00Z, milliseconds since 1970 or now-1d/d, or give a [format]", text)
	}
	return search.Time(t), nil
}

// maxYear is past every date that an index holds. Arithmetic stops there, long before it overflows.
const maxYear = 30_000

func applySteps(t time.Time, steps string, roundUp bool) (time.Time, bool) {
	for steps != "" {
		operator := steps[0]
		digits, rest := cutDigits(steps[1:])
		amount, err := strconv.ParseInt(cmp.Or(digits, "1"), 10, 32)
		if err != nil || rest == "" || strings.IndexByte("yMwdhHms", rest[0]) < 0 {
			return t, false
		}
		unit := rest[0]
		switch {
		case operator == '+':
			t = addUnits(t, amount, unit)
		case operator == '-':
			t = addUnits(t, -amount, unit)
		case operator == '/' && amount == 1 && roundUp:
			t = addUnits(startOf(t, unit), 1, unit).Add(-time.Microsecond)
		case operator == '/' && amount == 1:
			t = startOf(t, unit)
		default:
			return t, false
		}
		if t.Year() > maxYear || t.Year() < -maxYear {
			return t, false
		}
		steps = rest[1:]
	}
	return t, true
}

var unitSeconds = map[byte]int64{'h': 3600, 'H': 3600, 'm': 60, 's': 1}

func addUnits(t time.Time, amount int64, unit byte) time.Time {
	switch unit {
	case 'y':
		return addMonths(t, 12*int(amount))
	case 'M':
		return addMonths(t, int(amount))
	case 'w':
		return t.AddDate(0, 0, 7*int(amount))
	case 'd':
		return t.AddDate(0, 0, int(amount))
	default:
		return time.Unix(t.Unix()+amount*unitSeconds[unit], int64(t.Nanosecond())).In(t.Location())
	}
}

// addMonths stops at the end of a shorter month, where AddDate would run on into the next.
func addMonths(t time.Time, months int) time.Time {
	lastDay := time.Date(t.Year(), t.Month()+time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC).Day()
	return t.AddDate(0, months, min(0, lastDay-t.Day()))
}

func startOf(t time.Time, unit byte) time.Time {
	year, month, day := t.Date()
	switch unit {
	case 'y':
		month, day = time.January, 1
	case 'M':
		day = 1
	case 'w':
		day -= (int(t.Weekday()) + 6) % 7
	case 'd':
	default:
		intoHour := int64(t.Minute()*60 + t.Second())
		return time.Unix(t.Unix()-intoHour%unitSeconds[unit], 0).In(t.Location())
	}
	return time.Date(year, month, day, 0, 0, 0, 0, t.Location())
}
