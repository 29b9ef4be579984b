package mapping

import (
	"bytes"
	"time"
)

// arena holds the texts that are made while one document is mapped.
type arena []byte

// keep takes the arena back, grown by an append, and returns what was appended.
func (a *arena) keep(grown []byte) []byte {
	text := grown[len(*a):len(grown):len(grown)]
	*a = grown
	return text
}

// normaliser turns the values of one column into UTF-8 text: a string's characters, a number's
// digits, a date in RFC 3339, compact JSON.
type normaliser struct {
	column  *Column
	kind    Kind
	charset *Charset
	zone    *time.Location
}

// text returns nil for NULL and for a date that names no day.
func (n *normaliser) text(a *arena, v Value) ([]byte, error) {
	if v == nil {
		return nil, nil
	}
	switch n.kind {
	case KindChars, KindBytes, KindEnum, KindSet:
		if len(v) == 0 {
			return v, nil
		}
		return n.charset.decode(v), nil
	case KindJSON:
		if n.column.OldJSON {
			v = bytes.ReplaceAll(v, []byte("\n"), []byte(`\n`))
		}
		grown, err := appendCanonicalJSON(*a, n.charset.decode(v))
		return a.keep(grown), err
	case KindDate, KindDateTime, KindTimestamp:
		if t, ok := n.instant(v); ok {
			if grown, ok := appendDate(*a, t); ok {
				return a.keep(grown), nil
			}
		}
		return nil, nil
	default:
		return v, nil
	}
}

func (n *normaliser) instant(v Value) (time.Time, bool) {
	if n.kind == KindTimestamp {
		t, ok := parseEpoch(v, time.Second)
		return t, ok && t.Unix() != 0
	}
	t, ok := parseWallClock(v)
	if ok && n.kind == KindDateTime {
		t = inZone(t, n.zone)
	}
	return t, ok
}

// truth reads a value as a flag.
func (n *normaliser) truth(a *arena, v Value) bool {
	switch n.kind {
	case KindInteger, KindBit, KindDecimal, KindFloat, KindDate, KindDateTime, KindTimestamp:
		return bytes.ContainsAny(v, "123456789")
	case KindBytes:
		return isTrue(bytes.TrimRight(v, "\x00"))
	default:
		text, _ := n.text(a, v)
		return isTrue(text)
	}
}

func isTrue(text []byte) bool {
	switch string(bytes.ToLower(bytes.TrimSpace(text))) {
	case "", "0", "n", "no", "f", "false":
		return false
	default:
		return true
	}
}
