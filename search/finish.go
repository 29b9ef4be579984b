package search

import (
	"cmp"
	"math"
	"slices"
)

// bucketBudget counts the buckets that have been made.
type bucketBudget struct{ spent, limit int }

func newBucketBudget(partial bool) *bucketBudget {
	if partial {
		return &bucketBudget{limit: MaxShardBuckets}
	}
	return &bucketBudget{limit: MaxBuckets}
}

func (b *bucketBudget) spend(n int) error {
	if b.spent += n; b.spent > b.limit {
		return Errorf(LimitPassed, "the aggregations need more than %d buckets; narrow the search, or ask for fewer or wider ones", b.limit)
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
	buckets := withoutSmall(result.Buckets, t.MinCount)
	from, to := min(max(t.Offset, 0), len(buckets)), len(buckets)
	if t.Limit >= 0 {
		to = from + min(t.Limit, to-from)
	}
	result.Buckets = firstBuckets(buckets, to, t.bucketOrder(), sub)[from:]
	result.Other += sumCounts(buckets) - sumCounts(result.Buckets)
}

func sumCounts(buckets []Bucket) (sum int64) {
	for i := range buckets {
		sum += buckets[i].Count
	}
	return sum
}

func withoutSmall(buckets []Bucket, minCount int64) []Bucket {
	return slices.DeleteFunc(buckets, func(b Bucket) bool { return b.Count < minCount })
}

// firstBuckets returns that many buckets, in order.
func firstBuckets(buckets []Bucket, wanted int, order []BucketOrder, sub []Aggregation) []Bucket {
	chosen := newSelection(wanted, func(a, b *Bucket) int {
		for _, level := range order {
			x, y := level.measure(a, sub), level.measure(b, sub)
			key := SortKey{Descending: level.Descending}
			if c := key.direct(x.Compare(y), x.IsZero(), y.IsZero()); c != 0 {
				return c
			}
		}
		return a.Key.Compare(b.Key)
	})
	for i := range buckets {
		chosen.add(&buckets[i])
	}
	first := make([]Bucket, wanted)
	for i, bucket := range chosen.sorted() {
		first[i] = *bucket
	}
	return first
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
