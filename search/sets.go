package search

import (
	"slices"
	"sort"

	"sluice/search/index"
	"sluice/search/segment"
)

// documentSet matches documents that it works out for a whole segment at once, such as those of all
// the terms with a prefix.
type documentSet struct {
	scratch *scratch
	label   func() string
	// fill adds the matches to an empty set.
	fill func(set bitset, l *leaf)
	// field and holds tell the highlighter which tokens or values were looked for. They may be nil.
	field *index.Field
	holds func(term []byte) bool
	// bounds has every token that holds.
	bounds keyRange

	leaf *leaf
	set  bitset
	size uint32
}

func (m *documentSet) open(l *leaf) uint32 {
	if m.leaf != l {
		m.scratch.clearSet(&m.set, l.Docs())
		m.fill(m.set, l)
		m.leaf, m.size = l, m.set.countWithout(l.deleted)
	}
	return m.size
}

func (m *documentSet) matches(dst []uint32, s span) []uint32 {
	return m.set.within(s).appendTo(dst, s.from)
}

func (m *documentSet) keep(docs []uint32) []uint32 { return m.set.keep(docs) }
func (m *documentSet) count() uint32               { return m.size }
func (m *documentSet) String() string              { return m.label() }

// ordinals is a range of a column's keys, from first up to but not including end.
type ordinals struct{ first, end uint32 }

// eachRanked passes the documents that have the ordinals to visit, a batch at a time and in no order.
func (s *scratch) eachRanked(column *segment.Column, keys ordinals, visit func(docs []uint32)) {
	const batch = 1024
	docs := s.docs.take(batch)
	defer s.docs.give(docs)
	for rank, end := column.Rank(keys.first), column.Rank(keys.end); rank < end; rank += batch {
		part := docs[:min(batch, end-rank)]
		column.ReadDocs(part, rank)
		visit(part)
	}
}

func (s *scratch) addRanked(set bitset, column *segment.Column, keys ordinals) {
	s.eachRanked(column, keys, func(docs []uint32) { set.add(docs, 0) })
}

// columnRange matches the documents that have a value in a range.
type columnRange struct {
	scratch *scratch
	field   *columnField
	bounds  keyRange
	label   func() string

	leaf     *leaf
	column   *segment.Column
	keys     ordinals
	from, to uint32 // the ranks of keys
	// Testing every document costs less than making the set if only the first few matches are read.
	// So the set is made once tested has shown that this is not the case.
	tested uint32
	set    bitset
	hasSet bool
}

func (m *columnRange) open(l *leaf) uint32 {
	if m.leaf != l {
		m.leaf, m.column, m.tested, m.hasSet = l, m.field.in(l), 0, false
		m.keys = m.bounds.in(m.column)
		m.from, m.to = m.column.Rank(m.keys.first), m.column.Rank(m.keys.end)
	}
	return min(m.to-m.from, l.Docs())
}

func (m *columnRange) coversAll() bool { return m.to-m.from == m.leaf.Docs() && !m.column.Multi() }

func (m *columnRange) matches(dst []uint32, s span) []uint32 {
	switch {
	case m.coversAll():
		return s.appendTo(dst)
	case m.keys.end-m.keys.first == 1:
		return m.appendRanked(dst, s)
	case !m.hasSet && m.tested+s.len() < (m.to-m.from)/4:
		m.tested += s.len()
		return narrow(s.appendTo(dst), len(dst), m.keep)
	}
	if !m.hasSet {
		m.scratch.clearSet(&m.set, m.leaf.Docs())
		m.scratch.addRanked(m.set, m.column, m.keys)
		m.hasSet = true
	}
	return m.set.within(s).appendTo(dst, s.from)
}

// appendRanked reads the documents of a single key, which are in order.
func (m *columnRange) appendRanked(dst []uint32, s span) []uint32 {
	rankOf := func(doc uint32) uint32 {
		return m.from + uint32(sort.Search(int(m.to-m.from), func(i int) bool { return m.column.DocAt(m.from+uint32(i)) >= doc }))
	}
	from, start := rankOf(s.from), len(dst)
	dst = append(dst, make([]uint32, rankOf(s.to)-from)...)
	if m.column.ReadDocs(dst[start:], from); m.column.Multi() {
		return narrow(dst, start, slices.Compact) // a document may have the key twice
	}
	return dst
}

func (m *columnRange) keep(docs []uint32) []uint32 {
	if m.coversAll() {
		return docs
	}
	return m.column.Filter(docs, m.keys.first, m.keys.end)
}

// counts reports whether count may be called.
func (m *columnRange) counts() bool { return !m.column.Multi() }

func (m *columnRange) count() uint32 {
	count := m.to - m.from
	if count < m.leaf.deletions {
		m.scratch.eachRanked(m.column, m.keys, func(docs []uint32) { count -= m.leaf.deleted.countOf(docs) })
		return count
	}
	deleted := m.scratch.docs.clone(m.leaf.deletedDocs())
	defer m.scratch.docs.give(deleted)
	return count - uint32(len(m.keep(deleted)))
}

func (m *columnRange) String() string { return m.label() }

// counterOf returns the node that can count the matches of an open node without listing them, or nil.
func counterOf(m matcher) counter {
	switch m := bare(m).(type) {
	case *columnRange:
		if m.counts() {
			return m
		}
	case counter:
		return m
	case *union:
		if len(m.active) == 1 {
			return counterOf(m.active[0].node)
		}
	case *conjunction:
		if len(m.active) == 1 && !m.excludes {
			return counterOf(m.active[0].node)
		}
	}
	return nil
}
