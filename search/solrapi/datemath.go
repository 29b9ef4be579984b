package solrapi

import (
	"strconv"
	"strings"
	"time"

	"sluice/search"
)

// clock is the moment that NOW stands for, in the zone where days begin.
type clock struct{ now time.Time }

func (c *call) readClock() clock {
	now := c.started.Truncate(time.Millisecond).UTC()
	if text := c.get("NOW"); text != "" {
		milliseconds, err := strconv.ParseInt(text, 10, 48)
		if err != nil {
			c.fail(badRequest("NOW is %.80q, and must be milliseconds since 1970", text))
		}
		now = time.UnixMilli(milliseconds).UTC()
	}
	if name := c.get("TZ"); name != "" {
		zone, err := loadZone(name)
		if err != nil {
			c.fail(badRequest("TZ is %.80q, and must be a zone such as Asia/Shanghai or GMT+08:00", name))
			return clock{now}
		}
		now = now.In(zone)
	}
	return clock{now}
}

func loadZone(name string) (*time.Location, error) {
	if len(name) == len("GMT+8") && strings.HasPrefix(name, "GMT") {
		name = name[:4] + "0" + name[4:]
	}
	for _, layout := range []string{"GMT-07:00", "GMT-0700", "GMT-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(name, offset), nil
		}
	}
	return time.LoadLocation(name)
}

// date reads NOW or a date, and then any arithmetic, as in NOW/DAY-1MONTH.
func (k clock) date(text string) (search.Value, error) {
	t := k.now
	math, isNow := strings.CutPrefix(text, "NOW")
	if !isNow {
		end := strings.IndexByte(text, 'Z') + 1
		if end == 0 {
			end = len(text)
		}
		value, err := search.ParseTime(text[:end])
		if err != nil {
			return value, err
		}
		t, math = value.Time(), text[end:]
	}
	t, err := k.apply(t, math)
	return search.Time(t), err
}

// A dateUnit is a number of months or days, which vary in length, or else a duration.
type dateUnit struct {
	months, days int
	duration     time.Duration
}

var dateUnits = map[string]dateUnit{
	"YEAR": {months: 12}, "MONTH": {months: 1}, "DAY": {days: 1}, "DATE": {days: 1},
	"HOUR": {duration: time.Hour}, "MINUTE": {duration: time.Minute}, "SECOND": {duration: time.Second},
	"MILLI": {duration: time.Millisecond}, "MILLISECOND": {duration: time.Millisecond},
}

func (k clock) apply(t time.Time, math string) (time.Time, error) {
	t = t.In(k.now.Location())
	for rest := math; rest != ""; {
		end := strings.IndexAny(rest[1:], "+-/") + 1
		if end == 0 {
			end = len(rest)
		}
		step := rest[:end]
		rest = rest[end:]
		name := strings.TrimLeft(step[1:], "0123456789")
		unit, known := dateUnits[strings.TrimSuffix(strings.ToUpper(name), "S")]
		amount, err := strconv.ParseInt(step[:len(step)-len(name)], 10, 32)
		switch {
		case known && step == "/"+name:
			t = unit.round(t)
		case known && err == nil && (step[0] == '+' || step[0] == '-'):
			t = unit.add(t, int(amount))
		default:
			return t, search.Errorf(search.BadValue, "%.80q is not date arithmetic: write +1DAY, -2HOURS or /MONTH, and %%2B for + in a URL", math)
		}
		const farthestYear = 200_000 // microseconds since 1970 fit in 64 bits up to 292,000
		if max(t.Year(), -t.Year()) > farthestYear {
			return t, search.Errorf(search.BadValue, "%.80q gives a date that is out of range", math)
		}
	}
	return t, nil
}

func (u dateUnit) add(t time.Time, amount int) time.Time {
	switch {
	case u.duration != 0:
		return time.UnixMicro(t.UnixMicro() + int64(amount)*u.duration.Microseconds()).In(t.Location())
	case u.days != 0:
		return t.AddDate(0, 0, amount)
	}
	// A month after 31 January is the last day of February, where AddDate runs on into March.
	moved := t.AddDate(0, amount*u.months, 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

func (u dateUnit) round(t time.Time) time.Time {
	year, month, day := t.Date()
	switch {
	case u.duration != 0:
		_, seconds := t.Zone()
		offset := time.Duration(seconds) * time.Second
		return t.Add(offset).Truncate(u.duration).Add(-offset)
	case u.months > 1:
		month, day = time.January, 1
	case u.months == 1:
		day = 1
	}
	return time.Date(year, month, day, 0, 0, 0, 0, t.Location())
}
