package mapping

import (
	"encoding/binary"
	"math"
	"strconv"
)

// Value is a column's value in the one form that both a SELECT and a row image are brought to; see
// Kind. Nil is NULL.
type Value []byte

// What a row image may hold in place of a value. They are told from values by address.
var (
	// Omitted stands for a column that the image leaves out.
	Omitted = Value("omitted")
	// Unknown stands for a value that the image does not give exactly, such as a part of a JSON document.
	Unknown = Value("unknown")
)

func (v Value) is(marker Value) bool { return len(v) > 0 && &v[0] == &marker[0] }

// IsOmitted reports that the value is Omitted.
func (v Value) IsOmitted() bool { return v.is(Omitted) }

func (v Value) known() bool { return !v.IsOmitted() && !v.is(Unknown) }

// AppendFloat appends the form of a KindFloat value, which is also a JSON number.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	if f == 0 {
		return append(dst, '0') // servers differ in whether they print the sign of -0
	}
	if size := math.Abs(f); size < 1e-6 || size >= 1e21 {
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

// Row holds a value for each slot of a Relation.
type Row []Value

// Pick returns the values in the slots.
func (r Row) Pick(slots []int) Row {
	picked := make(Row, len(slots))
	for i, slot := range slots {
		picked[i] = r[slot]
	}
	return picked
}

// AppendKey appends bytes that are equal for two rows exactly when the values in their slots are.
// It reports false if one of them is NULL, which is equal to nothing.
func (r Row) AppendKey(dst []byte, slots []int) ([]byte, bool) {
	for _, slot := range slots {
		if r[slot] == nil {
			return dst, false
		}
		dst = append(binary.AppendUvarint(dst, uint64(len(r[slot]))), r[slot]...)
	}
	return dst, true
}

// RowOfKey returns the values that AppendKey was given.
func RowOfKey(key string) Row {
	var row Row
	for rest := []byte(key); len(rest) > 0; {
		size, n := binary.Uvarint(rest)
		row, rest = append(row, rest[n:n+int(size)]), rest[n+int(size):]
	}
	return row
}

func (r Row) knows(slots []int) bool {
	for _, slot := range slots {
		if !r[slot].known() {
			return false
		}
	}
	return true
}
