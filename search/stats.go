package search

import (
	"math/big"
	"math/bits"
	"strings"

	"sluice/mapping"
	"sluice/search/index"
	"sluice/search/segment"
)

func (q FieldStats) plan(c *compiler, _ plans) (plan, error) {
	f, err := c.aggregatedField(q.Field, q.MissingAs)
	return func(docs matchSet) (Aggregate, error) {
		var result Aggregate
		for i := range docs {
			column := f.in(docs[i].leaf)
			runs, missing := docs[i].runs(c.scratch, column, countValues)
			result.Stats.add(f.statsOf(column, runs))
			result.Missing += missing
			c.scratch.runs.give(runs)
		}
		if !f.standIn.IsZero() {
			result.Stats.add(repeated(f.standIn, result.Missing))
		}
		return result, c.ctx.Err()
	}, err
}

func (f *columnField) statsOf(column *segment.Column, runs []run) *Stats {
	s := new(Stats)
	if len(runs) == 0 {
		return s
	}
	valueOf := func(r run) Value { return f.value(column.AppendKey(nil, r.ordinal)) }
	if f.Type == mapping.JSON || f.Type == mapping.Decimal && !f.HasNumbers() {
		for _, r := range runs {
			s.add(repeated(valueOf(r), int64(r.count)))
		}
		return s
	}

	s.Min, s.Max = valueOf(runs[0]), valueOf(runs[len(runs)-1])
	for _, r := range runs {
		s.Count += int64(r.count)
	}
	if !f.HasNumbers() {
		return s
	}
	var sum, squares float64
	var high, low uint64 // the exact sum of the keys
	for _, r := range runs {
		number := column.Number(r.ordinal)
		value := f.Float(number)
		sum, squares = sum+value*float64(r.count), squares+value*value*float64(r.count)
		productHigh, productLow := bits.Mul64(number, uint64(r.count))
		var carry uint64
		low, carry = bits.Add64(low, productLow, 0)
		high += productHigh + carry
	}
	if s.Sum, s.SumOfSquares = Float(sum), Float(squares); f.Type == mapping.Long || f.Type == mapping.Decimal {
		s.Sum = f.exactSum(high, low, s.Count)
	}
	return s
}

// exactSum turns the sum of that many keys into that of their values.
func (f *columnField) exactSum(high, low uint64, count int64) Value {
	sum := new(big.Int).SetUint64(high)
	sum.Lsh(sum, 64).Add(sum, new(big.Int).SetUint64(low))
	if f.Type == mapping.Decimal || !f.Unsigned {
		sum.Add(sum, new(big.Int).Mul(big.NewInt(index.Int(0)), big.NewInt(count)))
	}
	if f.Type == mapping.Long {
		return plainNumber(sum.String())
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(f.Scale)), nil)
	return plainNumber(new(big.Rat).SetFrac(sum, unit).FloatString(f.Scale))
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
