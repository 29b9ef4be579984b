package search_test

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"sluice/search"
)

func valuesOr(d *modelDoc, field string, standIn search.Value) []search.Value {
	if len(d.values[field]) == 0 && !standIn.IsZero() {
		return []search.Value{standIn}
	}
	return d.values[field]
}

// groupBy returns the documents by the keys of their values.
func groupBy(docs []*modelDoc, field string, standIn search.Value, keyOf func(search.Value) search.Value) map[search.Value][]*modelDoc {
	groups := map[search.Value][]*modelDoc{}
	for _, d := range docs {
		for _, value := range valuesOr(d, field, standIn) {
			if group := groups[keyOf(value)]; len(group) == 0 || group[len(group)-1] != d {
				groups[keyOf(value)] = append(group, d)
			}
		}
	}
	return groups
}

func itself(v search.Value) search.Value { return v }

func countMissing(docs []*modelDoc, field string) int64 {
	return int64(len(kept(docs, when(func(d *modelDoc) bool { return len(d.values[field]) == 0 }))))
}

func (m *model) bucket(key search.Value, docs []*modelDoc, sub []search.Aggregation) search.Bucket {
	bucket := search.Bucket{Key: key, Count: int64(len(docs))}
	for _, a := range sub {
		bucket.Sub = append(bucket.Sub, m.aggregate(a, docs))
	}
	return bucket
}

func (m *model) aggregate(a search.Aggregation, docs []*modelDoc) (result search.Aggregate) {
	switch of := a.Of.(type) {
	case search.ByQuery:
		result.Buckets = []search.Bucket{m.bucket(search.Value{}, kept(docs, m.judge(of.Query)), a.Sub)}
	case search.ByRange:
		for _, interval := range of.Ranges {
			inside := when(func(d *modelDoc) bool {
				return slices.ContainsFunc(valuesOr(d, of.Field, of.MissingAs), func(v search.Value) bool { return within(interval, v) })
			})
			result.Buckets = append(result.Buckets, m.bucket(search.Value{}, kept(docs, inside), a.Sub))
		}
	case search.ByInterval:
		groups := groupBy(docs, of.Field, of.MissingAs, func(v search.Value) search.Value {
			return search.Float(math.Floor((v.Float()-of.Offset)/of.Width)*of.Width + of.Offset)
		})
		result.Buckets = m.histogram(groups, of.MinCount, a.Sub, func(v search.Value) search.Value { return search.Float(v.Float() + of.Width) })
	case search.ByDate:
		groups := groupBy(docs, of.Field, of.MissingAs, func(v search.Value) search.Value {
			return search.Time(time.Date(v.Time().Year(), v.Time().Month(), 1, 0, 0, 0, 0, time.UTC))
		})
		result.Buckets = m.histogram(groups, of.MinCount, a.Sub, func(v search.Value) search.Value { return search.Time(v.Time().AddDate(0, 1, 0)) })
	case search.Cardinality:
		result.Distinct = int64(len(groupBy(docs, of.Field, of.MissingAs, itself)))
	case search.FieldStats:
		result.Stats, result.Missing = modelStats(docs, of), countMissing(docs, of.Field)
	case search.ByTerm:
		return m.terms(of, a.Sub, docs)
	}
	return result
}

func (m *model) histogram(groups map[search.Value][]*modelDoc, minCount int64, sub []search.Aggregation, next func(search.Value) search.Value) (buckets []search.Bucket) {
	var first, last search.Value
	for key := range groups {
		if first.IsZero() || key.Compare(first) < 0 {
			first = key
		}
		if key.Compare(last) > 0 {
			last = key
		}
	}
	for key := first; len(groups) > 0 && key.Compare(last) <= 0; key = next(key) {
		if int64(len(groups[key])) >= minCount {
			buckets = append(buckets, m.bucket(key, groups[key], sub))
		}
	}
	return buckets
}

func modelStats(docs []*modelDoc, of search.FieldStats) (s search.Stats) {
	var all []search.Value
	sum, squares := new(big.Rat), 0.0
	for _, d := range docs {
		for _, value := range valuesOr(d, of.Field, of.MissingAs) {
			exact, _ := new(big.Rat).SetString(value.String())
			all, sum, squares = append(all, value), sum.Add(sum, exact), squares+value.Float()*value.Float()
		}
	}
	if len(all) == 0 {
		return s
	}
	return search.Stats{
		Count: int64(len(all)), Min: slices.MinFunc(all, search.Value.Compare), Max: slices.MaxFunc(all, search.Value.Compare),
		Sum: number(sum.FloatString(3)), SumOfSquares: search.Float(squares),
	}
}

func (m *model) terms(of search.ByTerm, sub []search.Aggregation, docs []*modelDoc) search.Aggregate {
	groups := groupBy(docs, of.Field, of.MissingAs, itself)
	for key := range groupBy(m.docs, of.Field, search.Value{}, itself) {
		if groups[key] == nil {
			groups[key] = []*modelDoc{}
		}
	}
	var keys []search.Value
	for key, group := range groups {
		excluded := of.Exclude != nil && (slices.ContainsFunc(of.Exclude.Values, equalTo(key)) || of.Exclude.Pattern.MatchString(key.String()))
		if int64(len(group)) >= of.MinCount && strings.HasPrefix(key.String(), of.Prefix) && !excluded {
			keys = append(keys, key)
		}
	}
	order := append(slices.Clone(of.Order), search.BucketOrder{Descending: true})[0]
	slices.SortFunc(keys, func(a, b search.Value) int {
		c := cmp.Compare(len(groups[a]), len(groups[b]))
		if order.By == search.BucketKey {
			c = a.Compare(b)
		}
		if order.Descending {
			c = -c
		}
		return cmp.Or(c, a.Compare(b))
	})
	result := search.Aggregate{Missing: countMissing(docs, of.Field)}
	for i, key := range keys {
		if i >= of.Offset && (of.Limit < 0 || i < of.Offset+of.Limit) {
			result.Buckets = append(result.Buckets, m.bucket(key, groups[key], sub))
		} else {
			result.Other += int64(len(groups[key]))
		}
	}
	return result
}
