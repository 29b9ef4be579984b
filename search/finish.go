package search

import (
	"cmp"
	"math"
	"slices"
)

// bucketBudget counts the buckets that have been made.
type bucketBudget int

func (b *bucketBudget) spend(n int) error {
	if *b += bucketBudget(n); *b > MaxBuckets {
		return Errorf(LimitPassed, "the aggregations need more than %d buckets; narrow the search, or ask for fewer or wider ones", MaxBuckets)
	}
	return nil
}

// finishAll turns partial results into final ones: it fills gaps, orders the buckets and cuts them down.
func (b *bucketBudget) finishAll(aggregations []Aggregation, results []Aggregate) error {
	for i := range aggregations {
		if err := b.finish(&aggregations[i], &results[i]); err != nil {
			return err
		}
	}
	return nil
}

func (b *bucketBudget) finish(aggregation *Aggregation, result *Aggregate) (err error) {
	switch of := aggregation.Of.(type) {
	case ByTerm:
		of.finish(aggregation.Sub, result)
	case ByInterval:
		err = of.finish(of.grid(), aggregation.Sub, result, *b)
	case ByDate:
		err = of.finish(of.grid(), aggregation.Sub, result, *b)
	case Cardinality:
		result.Buckets = nil
	}
	if err = cmp.Or(err, b.spend(len(result.Buckets))); err != nil {
		return err
	}
	for i := range result.Buckets {
		if err := b.finishAll(aggregation.Sub, result.Buckets[i].Sub); err != nil {
			return err
		}
	}
	return nil
}

var commonestFirst = []BucketOrder{{By: BucketCount, Descending: true}}

func (t *ByTerm) bucketOrder() []BucketOrder {
	if len(t.Order) == 0 {
		return commonestFirst
	}
	return t.Order
}

func (t *ByTerm) finish(sub []Aggregation, result *Aggregate) {
	buckets := arrange(result.Buckets, t.MinCount, t.bucketOrder(), sub)
	from, to := min(max(t.Offset, 0), len(buckets)), len(buckets)
	if t.Limit >= 0 {
		to = from + min(t.Limit, to-from)
	}
	for i := range buckets {
		if i < from || i >= to {
			result.Other += buckets[i].Count
		}
	}
	result.Buckets = buckets[from:to]
}

// arrange drops the small buckets and sorts the rest.
func arrange(buckets []Bucket, minCount int64, order []BucketOrder, sub []Aggregation) []Bucket {
	buckets = slices.DeleteFunc(buckets, func(b Bucket) bool { return b.Count < minCount })
	slices.SortFunc(buckets, func(a, b Bucket) int {
		for _, level := range order {
			x, y := level.measure(&a, sub), level.measure(&b, sub)
			key := SortKey{Descending: level.Descending}
			if c := key.direct(x.Compare(y), x.IsZero(), y.IsZero()); c != 0 {
				return c
			}
		}
		return a.Key.Compare(b.Key)
	})
	return buckets
}

// checkOrder refuses an order that reads what the sub-aggregations do not give.
func checkOrder(order []BucketOrder, sub []Aggregation) error {
	for _, level := range order {
		if level.By < SubCount {
			continue
		}
		if level.Sub >= 0 && level.Sub < len(sub) {
			switch sub[level.Sub].Of.(type) {
			case FieldStats:
				continue
			case Cardinality, ByQuery:
				if level.By == SubCount {
					continue
				}
			}
		}
		return Errorf(BadRequest, "buckets are ordered by a measure that their sub-aggregations do not give")
	}
	return nil
}

// measure is missing for the least, the greatest and the mean of no values, which sort last.
func (o BucketOrder) measure(b *Bucket, sub []Aggregation) Value {
	switch o.By {
	case BucketCount:
		return Int(b.Count)
	case BucketKey:
		return b.Key
	}
	result := &b.Sub[o.Sub]
	switch o.By {
	case SubMin:
		return result.Stats.Min
	case SubMax:
		return result.Stats.Max
	case SubSum:
		return cmp.Or(result.Stats.Sum, Int(0))
	case SubMean:
		if mean := result.Stats.Mean(); !math.IsNaN(mean) {
			return Float(mean)
		}
		return Value{}
	}
	if _, ok := sub[o.Sub].Of.(ByQuery); ok {
		return Int(result.Buckets[0].Count)
	}
	return Int(result.Stats.Count + result.Distinct) // one of them is 0
}
