// Package position names places in a binlog.
package position

import (
	"cmp"
	"strconv"
	"strings"
)

// Coordinates are a place in one server's binlog. Offsets have 64 bits, though events carry only 32.
type Coordinates struct {
	File   string `json:"file"`
	Offset uint64 `json:"offset"`
}

// ParseCoordinates reads "file.000001:offset".
func ParseCoordinates(text string) (Coordinates, bool) {
	file, digits, _ := strings.Cut(text, ":")
	offset, err := strconv.ParseUint(digits, 10, 64)
	c := Coordinates{file, offset}
	return c, err == nil && c.sequence() > 0
}

func (c Coordinates) String() string {
	if c.File == "" {
		return ""
	}
	return c.File + ":" + strconv.FormatUint(c.Offset, 10)
}

// Before reports whether c comes earlier than other.
func (c Coordinates) Before(other Coordinates) bool {
	if c.File == other.File {
		return c.Offset < other.Offset
	}
	return cmp.Less(c.sequence(), other.sequence())
}

// sequence is the file's number, which outgrows its six digits after 999999.
func (c Coordinates) sequence() uint64 {
	dot := strings.LastIndexByte(c.File, '.')
	if dot < 0 {
		return 0
	}
	n, _ := strconv.ParseUint(c.File[dot+1:], 10, 64)
	return n
}

// Advance moves to the end of the next event, given the 32 bits of it that the event carries.
func (c Coordinates) Advance(end uint32) Coordinates {
	c.Offset += uint64(end - uint32(c.Offset))
	return c
}

// Position is the edge between two transactions, with what tells this history from any other.
type Position struct {
	Coordinates
	// GTIDs holds the transactions before the edge.
	GTIDs GTIDs `json:"gtids,omitzero"`
	// Opened is the time at which the server began the file, or zero if that is not known yet.
	Opened uint32 `json:"opened,omitempty"`
	// Last is the event that ends here, if it was seen.
	Last Fingerprint `json:"last,omitzero"`
}

// Fingerprint identifies an event.
type Fingerprint struct {
	Size uint32 `json:"size"`
	Hash uint64 `json:"hash"`
}
