package search

import (
	"slices"
	"sort"

	"sluice/search/segment"
)

// matchSet is the live documents that an aggregation is over, by segment.
type matchSet []matchPart

type matchPart struct {
	leaf *leaf
	docs []uint32
	all  bool // the part is every live document, and docs is not set
}

// with adds documents that follow those of the set.
func (m matchSet) with(s *scratch, l *leaf, docs []uint32) matchSet {
	if len(m) == 0 || m[len(m)-1].leaf != l {
		m = append(m, matchPart{leaf: l, docs: s.docs.take(0)})
	}
	m[len(m)-1].docs = append(m[len(m)-1].docs, docs...)
	return m
}

func (m matchSet) release(s *scratch) {
	for _, part := range m {
		if !part.all {
			s.docs.give(part.docs)
		}
	}
}

func (m matchSet) count() (count int64) {
	for i := range m {
		count += int64(m[i].count())
	}
	return count
}

func (p *matchPart) count() uint32 {
	if p.all {
		return p.leaf.live()
	}
	return uint32(len(p.docs))
}

// each passes the documents to visit, which may change them, in ascending batches.
func (p *matchPart) each(s *scratch, visit func(docs []uint32)) {
	docs := s.docs.take(0)
	for part := range slices.Chunk(p.docs, batch) {
		docs = append(docs[:0], part...)
		visit(docs)
	}
	for from := uint32(0); p.all && from < p.leaf.Docs(); from += batch {
		docs = span{from, min(from+batch, p.leaf.Docs())}.appendTo(docs[:0])
		visit(p.leaf.deleted.drop(docs))
	}
	s.docs.give(docs)
}

// narrowed returns the documents that the keeper for their segment keeps. That may be nil, to keep none.
func (m matchSet) narrowed(s *scratch, keeper func(l *leaf) func([]uint32) []uint32) (kept matchSet) {
	for i := range m {
		if keep := keeper(m[i].leaf); keep != nil {
			m[i].each(s, func(docs []uint32) { kept = kept.with(s, m[i].leaf, keep(docs)) })
		}
	}
	return kept
}

// run is a key of a column, with how often some documents have it.
type run struct{ ordinal, count uint32 }

// counting says what a document that has a key twice adds to its run.
type counting bool

const countDocuments, countValues counting = false, true

// runs counts the keys that the part's documents have, and the documents that have none. The caller gives
// the runs, which are ascending, back to the scratch.
func (p *matchPart) runs(s *scratch, column *segment.Column, mode counting) (runs []run, missing int64) {
	const keysPerSortedDoc = 24
	runs = s.runs.take(0)
	if uint64(p.count())*keysPerSortedDoc < uint64(column.Len()) {
		found := s.docs.take(0)
		p.eachOrdinals(s, column, mode, func(ordinals []uint32) { found = append(found, ordinals...) })
		slices.Sort(found)
		for i, ordinal := range found {
			switch {
			case ordinal == segment.Missing:
				missing++
			case i > 0 && ordinal == found[i-1]:
				runs[len(runs)-1].count++
			default:
				runs = append(runs, run{ordinal, 1})
			}
		}
		s.docs.give(found)
		return runs, missing
	}

	counts := p.counts(s, column, mode)
	defer s.docs.give(counts)
	runs = resized(runs, min(len(counts), 1<<12))
	n := 0
	for ordinal, count := range counts[1:] {
		if n == len(runs) {
			runs = resized(slices.Grow(runs, n), 2*n)
		}
		runs[n] = run{uint32(ordinal), count}
		n += 1 - isEqual(count, 0)
	}
	return runs[:n], int64(counts[0])
}

// counts returns the count for no value, and then that of each ordinal.
func (p *matchPart) counts(s *scratch, column *segment.Column, mode counting) []uint32 {
	counts := s.docs.take(int(column.Len()) + 1)
	switch clear(counts); {
	case column.Multi():
		p.eachOrdinals(s, column, mode, func(ordinals []uint32) {
			for _, ordinal := range ordinals {
				counts[ordinal+1]++
			}
		})
		return counts
	case !p.all:
		column.Count(counts, p.docs)
		return counts
	}
	counts[0] = p.leaf.Docs() - (column.Rank(column.Len()) - column.Rank(0))
	for ordinal := range column.Len() {
		counts[ordinal+1] = column.Rank(ordinal+1) - column.Rank(ordinal)
	}
	for _, doc := range p.leaf.deletedDocs() {
		counts[column.Ordinal(doc)+1]--
	}
	return counts
}

// eachOrdinals passes the documents' ordinals to visit in batches, with Missing for a document that has none.
func (p *matchPart) eachOrdinals(s *scratch, column *segment.Column, mode counting, visit func(ordinals []uint32)) {
	found := s.docs.take(0)
	p.each(s, func(docs []uint32) {
		if !column.Multi() {
			column.Gather(docs, docs)
			visit(docs)
			return
		}
		found = found[:0]
		for _, doc := range docs {
			found = appendOrdinals(found, column, doc, mode)
		}
		visit(found)
	})
	s.docs.give(found)
}

// appendOrdinals appends a document's ordinals, or Missing.
func appendOrdinals(dst []uint32, column *segment.Column, doc uint32, mode counting) []uint32 {
	start := len(dst)
	if dst = column.AppendOrdinals(dst, doc); len(dst) == start {
		return append(dst, segment.Missing)
	}
	if mode == countDocuments {
		return narrow(dst, start, slices.Compact)
	}
	return dst
}

// share gives the documents that have some keys to a bucket.
type share struct {
	ordinals
	bucket int
}

// missingShare is the share of documents without a value. It comes last.
func missingShare(bucket int) share { return share{ordinals{segment.Missing, segment.Missing}, bucket} }

// split adds each of the part's documents to the sets of the buckets that have a share of its keys. The
// shares are ascending and do not overlap.
func (p *matchPart) split(s *scratch, column *segment.Column, shares []share, sets []matchSet) {
	found := s.docs.take(0)
	p.each(s, func(docs []uint32) {
		for _, doc := range docs {
			found = appendOrdinals(found[:0], column, doc, countDocuments)
			for _, ordinal := range found {
				i := sort.Search(len(shares), func(i int) bool { return shares[i].first > ordinal }) - 1
				if i >= 0 && (ordinal < shares[i].end || ordinal == shares[i].first) {
					sets[shares[i].bucket].add(p.leaf, doc)
				}
			}
		}
	})
	s.docs.give(found)
}

// add adds a document that is the set's last or follows it. It takes no memory from a scratch, since
// there may be very many small sets.
func (m *matchSet) add(l *leaf, doc uint32) {
	if len(*m) == 0 || (*m)[len(*m)-1].leaf != l {
		*m = append(*m, matchPart{leaf: l})
	}
	if part := &(*m)[len(*m)-1]; len(part.docs) == 0 || part.docs[len(part.docs)-1] != doc {
		part.docs = append(part.docs, doc)
	}
}
