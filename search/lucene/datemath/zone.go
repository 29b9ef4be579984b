package datemath

import (
	"strings"
	"time"
)

// Zone reads a name such as Asia/Shanghai, or an offset with or without UTC or GMT before it. It
// returns nil for anything else.
func Zone(name string) *time.Location {
	offset := strings.TrimPrefix(strings.TrimPrefix(name, "UTC"), "GMT")
	if len(offset) == len("+8") {
		offset = offset[:1] + "0" + offset[1:]
	}
	if zone := Offset(offset); zone != nil || name == "Local" {
		return zone
	}
	zone, _ := time.LoadLocation(name) // nil if there is no such zone
	return zone
}

// Offset reads Z, +08, +0800 or +08:00, and returns nil for anything else.
func Offset(text string) *time.Location {
	for _, layout := range [...]string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse(layout, text); err == nil {
			_, seconds := t.Zone()
			return time.FixedZone(text, seconds)
		}
	}
	return nil
}

// OnClock returns the moment at which a zone's clocks read what wall does in UTC. As in Java, a time
// that they show twice is the first, and one that they skip is moved on by the length of the gap.
// time.Date promises neither, and may start a day on the one before.
func OnClock(wall time.Time, zone *time.Location) time.Time {
	_, before := wall.Add(-24 * time.Hour).In(zone).Zone()
	first, ok := withOffset(wall, zone, before)
	if ok {
		return first
	}
	_, after := first.Zone()
	if second, ok := withOffset(wall, zone, after); ok {
		return second
	}
	return first
}

// withOffset reads wall as so many seconds east of UTC, and reports whether the zone has that offset then.
func withOffset(wall time.Time, zone *time.Location, offset int) (time.Time, bool) {
	t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
	_, actual := t.Zone()
	return t, actual == offset
}
