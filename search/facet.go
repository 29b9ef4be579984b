package search

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"sluice/mapping"
)

// This file has the aggregations over distinct values.

type termCount struct {
	key   []byte
	count int64
}

// termSelection keeps the first terms by their counts and keys.
type termSelection struct {
	*selection[termCount]
	byCount bool
	keys    []byte
}

func newTermSelection(wanted int, order []BucketOrder) *termSelection {
	return &termSelection{byCount: slices.Equal(order, commonestFirst), selection: newSelection(wanted, func(a, b termCount) int {
		for _, level := range order {
			c := cmp.Compare(a.count, b.count)
			if level.By == BucketKey {
				c = bytes.Compare(a.key, b.key)
			}
			if level.Descending {
				c = -c
			}
			if c != 0 {
				return c
			}
		}
		return bytes.Compare(a.key, b.key)
	})}
}

// offer takes terms in the order of their keys. It copies the key if it keeps the term.
func (s *termSelection) offer(key []byte, count int64) {
	if !s.byCount || !s.full || count > s.items[s.wanted-1].count {
		s.consider(key, count)
	}
}

func (s *termSelection) consider(key []byte, count int64) {
	if s.admits(termCount{key, count}) {
		if s.keys = s.keys[len(s.keys):]; cap(s.keys) < len(key) {
			s.keys = make([]byte, 0, max(len(key), 1024))
		}
		s.keys = append(s.keys, key...)
		s.add(termCount{s.keys, count})
	}
}

// bucketFilter returns the filter for the keys that may have a bucket.
func (f *columnField) bucketFilter(q *ByTerm) (*termFilter, error) {
	filter := new(termFilter)
	prefix := []byte(q.Prefix)
	if f.Type == mapping.String || f.Type == mapping.Text {
		filter.keyRange, prefix = withPrefix(q.Prefix), nil
	}
	if len(prefix) == 0 && q.Include == nil && q.Exclude == nil {
		return filter, nil
	}
	included, err := f.membership(q.Include, true)
	if err != nil {
		return filter, err
	}
	excluded, err := f.membership(q.Exclude, false)
	var printed []byte
	filter.accept = func(key []byte) bool {
		printed = f.AppendValue(printed[:0], key)
		return bytes.HasPrefix(printed, prefix) && included(key, printed) && !excluded(key, printed)
	}
	return filter, err
}

// membership returns the test of a set, or one that always gives ifNil.
func (f *columnField) membership(set *TermSet, ifNil bool) (func(key, printed []byte) bool, error) {
	if set == nil {
		return func(_, _ []byte) bool { return ifNil }, nil
	}
	members := make(map[string]bool, len(set.Values))
	for _, value := range set.Values {
		keys, err := f.keysOf(value)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			members[string(key)] = true
		}
	}
	return func(key, printed []byte) bool {
		return members[string(key)] || set.Pattern != nil && set.Pattern.Match(printed)
	}, nil
}

// keyCounts holds how many of some documents have each key of a field.
type keyCounts struct {
	*compiler
	field   *aggregatedField
	docs    matchSet
	runs    [][]run // by part
	missing int64
}

func (c *compiler) countKeys(f *aggregatedField, docs matchSet) keyCounts {
	k := keyCounts{compiler: c, field: f, docs: docs, runs: make([][]run, len(docs))}
	for i := range docs {
		var missing int64
		k.runs[i], missing = docs[i].runs(c.scratch, f.in(docs[i].leaf), countDocuments)
		k.missing += missing
	}
	return k
}

func (k *keyCounts) release() {
	for _, runs := range k.runs {
		k.scratch.runs.give(runs)
	}
}

// all yields the keys in order, the stand-in among them, with their counts. A key lasts until the next.
func (k *keyCounts) all() iter.Seq2[[]byte, int64] {
	standsIn := k.field.standInKey != nil && k.missing > 0
	if least, width, ok := k.numberSpan(); ok && !standsIn {
		return k.byNumber(least, width)
	}
	cursors := make([]*keyCursor, len(k.runs), len(k.runs)+1)
	for i, runs := range k.runs {
		column := k.field.in(k.docs[i].leaf)
		cursors[i] = &keyCursor{next: func(dst []byte) ([]byte, uint32, bool) {
			if len(runs) == 0 {
				return dst, 0, false
			}
			next := runs[0]
			runs = runs[1:]
			return column.AppendKey(dst, next.ordinal), next.count, true
		}}
	}
	if standsIn {
		cursors = append(cursors, &keyCursor{next: func(dst []byte) ([]byte, uint32, bool) {
			ok := standsIn
			standsIn = false
			return append(dst, k.field.standInKey...), uint32(k.missing), ok
		}})
	}
	return k.sumByKey(cursors)
}

// numberSpan reports whether the keys are numbers that lie so close together that a table beats merging.
func (k *keyCounts) numberSpan() (least uint64, width int, ok bool) {
	const slotsPerRun, widest = 64, 1 << 18
	least, greatest, total := uint64(math.MaxUint64), uint64(0), 0
	for i, runs := range k.runs {
		if column := k.field.in(k.docs[i].leaf); len(runs) > 0 && k.field.HasNumbers() {
			least, greatest = min(least, column.Number(runs[0].ordinal)), max(greatest, column.Number(runs[len(runs)-1].ordinal))
			total += len(runs)
		}
	}
	return least, int(greatest-least) + 1, total > 0 && greatest-least < uint64(min(total*slotsPerRun, widest))
}

func (k *keyCounts) byNumber(least uint64, width int) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		table := k.scratch.words.take(width)
		defer k.scratch.words.give(table)
		clear(table)
		for i, runs := range k.runs {
			column := k.field.in(k.docs[i].leaf)
			for _, r := range runs {
				table[column.Number(r.ordinal)-least] += uint64(r.count)
			}
		}
		key := make([]byte, 8)
		for i, count := range table {
			if count > 0 {
				if binary.BigEndian.PutUint64(key, least+uint64(i)); !yield(key, int64(count)) {
					return
				}
			}
		}
	}
}

func (f *aggregatedField) bucketsOf(terms []termCount) []Bucket {
	buckets := make([]Bucket, len(terms))
	for i, term := range terms {
		if buckets[i] = (Bucket{Key: f.standIn, Count: term.count}); f.standInKey == nil || !bytes.Equal(term.key, f.standInKey) {
			buckets[i].Key = f.value(term.key)
		}
	}
	return buckets
}

// termPlan is a compiled ByTerm.
type termPlan struct {
	*compiler
	ByTerm
	field  aggregatedField
	filter *termFilter
	sub    plans
}

func (q ByTerm) plan(c *compiler, sub plans) (plan, error) {
	f, err := c.aggregatedField(q.Field, q.MissingAs)
	if err != nil {
		return nil, err
	}
	filter, err := f.bucketFilter(&q)
	return (&termPlan{c, q, f, filter, sub}).run, err
}

// window is the number of buckets up to the end of the page, or just more than there may be.
func (p *termPlan) window() int {
	if p.Limit < 0 {
		return p.tooMany()
	}
	return min(min(max(p.Offset, 0), p.tooMany())+min(p.Limit, p.tooMany()), p.tooMany())
}

func (p *termPlan) tooMany() int { return p.buckets.limit + 1 }

func (p *termPlan) run(docs matchSet) (Aggregate, error) {
	counts := p.countKeys(&p.field, docs)
	defer counts.release()

	// Buckets can be left out only if this index alone decides their order, and by no sub-aggregation.
	order, wanted, least := p.bucketOrder(), p.window(), p.MinCount
	if p.partial || slices.ContainsFunc(order, func(o BucketOrder) bool { return o.By >= SubCount }) ||
		least <= 0 && !slices.Equal(order, commonestFirst) {
		order, wanted, least = nil, p.tooMany(), min(least, 1)
	}
	result, chosen := Aggregate{Missing: counts.missing}, newTermSelection(wanted, order)
	unfiltered := p.Prefix == "" && p.filter.accept == nil
	for key, count := range counts.all() {
		if count >= least && (unfiltered || p.filter.holds(key)) {
			result.Other += count
			chosen.offer(key, count)
		}
	}
	terms := chosen.sorted()
	if least <= 0 && len(terms) < wanted {
		terms = p.withZeros(terms)
	}
	if err := p.buckets.spend(len(terms)); err != nil {
		return result, err
	}
	for _, term := range terms {
		result.Other -= term.count
	}
	if result.Buckets = p.field.bucketsOf(terms); len(p.sub) == 0 {
		return result, nil
	}
	return result, p.fillAll(result.Buckets, p.sub, p.split(docs, terms))
}

// withZeros adds keys that only other documents have, to all those that the aggregated ones have.
func (p *termPlan) withZeros(terms []termCount) []termCount {
	wanted := p.tooMany()
	if order := p.bucketOrder(); slices.Equal(order, commonestFirst) || order[0] == (BucketOrder{By: BucketKey}) {
		wanted = p.window() // the first keys are the ones that can reach the page
	}
	counted := make(map[string]bool, len(terms))
	for _, term := range terms {
		counted[string(term.key)] = true
	}
	for key := range p.sumByKey(p.valueCursors(p.field.columnField, p.filter)) {
		if wanted--; wanted < 0 {
			break
		}
		if !counted[string(key)] {
			terms = append(terms, termCount{key: bytes.Clone(key)})
		}
	}
	return terms
}

// split returns the documents of each term.
func (p *termPlan) split(docs matchSet, terms []termCount) []matchSet {
	sets := make([]matchSet, len(terms))
	var shares []share
	for i := range docs {
		column := p.field.in(docs[i].leaf)
		shares = shares[:0]
		for bucket, term := range terms {
			if ordinal, found := column.Search(term.key); found {
				shares = append(shares, share{ordinals{ordinal, ordinal + 1}, bucket})
			}
			if p.field.standInKey != nil && bytes.Equal(term.key, p.field.standInKey) {
				shares = append(shares, missingShare(bucket))
			}
		}
		slices.SortFunc(shares, func(a, b share) int { return cmp.Compare(a.first, b.first) })
		docs[i].split(p.scratch, column, shares, sets)
	}
	return sets
}

// plan lists the values as buckets in a partial result, since only then can shards count them exactly.
func (q Cardinality) plan(c *compiler, _ plans) (plan, error) {
	f, err := c.aggregatedField(q.Field, q.MissingAs)
	return func(docs matchSet) (Aggregate, error) {
		counts := c.countKeys(&f, docs)
		defer counts.release()
		var result Aggregate
		var terms []termCount
		for key := range counts.all() {
			if result.Distinct++; c.partial {
				if err := c.buckets.spend(1); err != nil {
					return result, err
				}
				terms = append(terms, termCount{key: bytes.Clone(key)})
			}
		}
		if c.partial {
			result.Buckets = f.bucketsOf(terms)
		}
		return result, nil
	}, err
}
