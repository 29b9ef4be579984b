package search

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strings"

	"sluice/mapping"
	"sluice/search/segment"
)

func (q FieldStats) plan(c *compiler, _ plans) (plan, error) {
	f, err := c.aggregatedField(q.Field, q.MissingAs)
	if err != nil {
		return nil, err
	}
	mode := countValues
	if f.Type == mapping.String || f.Type == mapping.Text {
		mode = countDocuments
	}
	return func(docs matchSet) (Aggregate, error) {
		var result Aggregate
		numbers := numberStats{least: math.MaxUint64}
		for i := range docs {
			column := f.in(docs[i].leaf)
			runs, missing := docs[i].runs(c.scratch, column, mode)
			if result.Missing += missing; f.HasNumbers() {
				numbers.add(f.columnField, column, runs)
			} else {
				f.addKeys(&result.Stats, column, runs)
			}
			c.scratch.runs.give(runs)
		}
		if numbers.count > 0 {
			result.Stats = numbers.stats(f.columnField)
		}
		if !f.standIn.IsZero() {
			result.Stats.add(repeated(f.standIn, result.Missing))
		}
		return result, c.ctx.Err()
	}, nil
}

// addKeys adds the runs of a column whose keys have any length.
func (f *columnField) addKeys(s *Stats, column *segment.Column, runs []run) {
	for i, r := range runs {
		if f.Type == mapping.JSON || f.Type == mapping.Decimal || i == 0 || i == len(runs)-1 {
			s.add(repeated(f.value(column.AppendKey(nil, r.ordinal)), int64(r.count)))
		} else {
			s.Count += int64(r.count) // a string that is neither the least nor the greatest
		}
	}
}

// numberStats sums up keys of eight bytes.
type numberStats struct {
	count           int64
	least, greatest uint64
	high, low       uint64 // the exact sum of the keys
	sum, squares    float64
}

func (n *numberStats) add(f *columnField, column *segment.Column, runs []run) {
	for _, r := range runs {
		number := column.Number(r.ordinal)
		n.count, n.least, n.greatest = n.count+int64(r.count), min(n.least, number), max(n.greatest, number)
		value := f.Float(number)
		n.sum, n.squares = n.sum+value*float64(r.count), n.squares+value*value*float64(r.count)
		high, low := bits.Mul64(number, uint64(r.count))
		low, carry := bits.Add64(n.low, low, 0)
		n.high, n.low = n.high+high+carry, low
	}
}

func (n *numberStats) stats(f *columnField) Stats {
	valueOf := func(number uint64) Value { return f.value(binary.BigEndian.AppendUint64(nil, number)) }
	s := Stats{Count: n.count, Min: valueOf(n.least), Max: valueOf(n.greatest), Sum: Float(n.sum), SumOfSquares: Float(n.squares)}
	if f.Type != mapping.Long && f.Type != mapping.Decimal {
		return s
	}
	// A key is its value plus the key of zero. Less all but one of those, the sum is itself a key, if it fits.
	zero := uint64(1) << 63
	if f.Type == mapping.Long && f.Unsigned {
		zero = 0
	}
	high, low := bits.Mul64(zero, uint64(n.count-1))
	low, borrow := bits.Sub64(n.low, low, 0)
	if high = n.high - high - borrow; high == 0 {
		s.Sum = valueOf(low)
		return s
	}
	sum := big.NewInt(int64(high))
	sum.Lsh(sum, 64).Add(sum, new(big.Int).SetUint64(low)).Sub(sum, new(big.Int).SetUint64(zero))
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(f.Scale)), nil)
	s.Sum = plainNumber(new(big.Rat).SetFrac(sum, unit).FloatString(f.Scale))
	return s
}

// repeated returns the statistics of a value that occurs that many times.
func repeated(v Value, count int64) *Stats {
	s := &Stats{Count: count, Min: v, Max: v}
	if v.kind != KindString {
		s.Sum, s.SumOfSquares = Float(v.Float()*float64(count)), Float(v.Float()*v.Float()*float64(count))
	}
	if v.kind == KindNumber {
		number, scale := v.exact()
		s.Sum = plainNumber(number.Mul(number, big.NewRat(count, 1)).FloatString(scale))
	}
	return s
}

// exact returns a number of KindNumber, and its digits after the point.
func (v Value) exact() (*big.Rat, int) {
	if v.text == "" {
		return big.NewRat(v.bits, 1), 0
	}
	number, _ := new(big.Rat).SetString(v.text) // the text is plain digits
	_, fraction, _ := strings.Cut(v.text, ".")
	return number, len(fraction)
}

// plus adds numbers, exactly unless one is a float. A missing value adds nothing.
func (v Value) plus(w Value) Value {
	switch {
	case v.IsZero():
		return w
	case w.IsZero():
		return v
	case v.kind != KindNumber || w.kind != KindNumber:
		return Float(v.Float() + w.Float())
	}
	a, aScale := v.exact()
	b, bScale := w.exact()
	return plainNumber(a.Add(a, b).FloatString(max(aScale, bScale)))
}

func (s *Stats) add(other *Stats) {
	if other.Count == 0 {
		return
	}
	if s.Count == 0 || other.Min.Compare(s.Min) < 0 {
		s.Min = other.Min
	}
	if s.Count == 0 || other.Max.Compare(s.Max) > 0 {
		s.Max = other.Max
	}
	s.Count, s.Sum, s.SumOfSquares = s.Count+other.Count, s.Sum.plus(other.Sum), s.SumOfSquares.plus(other.SumOfSquares)
}
