package search

// This file handles a span's matches as bits, which beats lists where most words of a set have some.

// setOf returns the matches of an open node in a span. The caller gives the set back to words.
func (s *scratch) setOf(m matcher, span span) bitset {
	set := bitset(s.words.take(0)).cleared(span.len())
	s.mark(set, m, span)
	return set
}

func (s *scratch) mark(set bitset, m matcher, span span) {
	switch m := bare(m).(type) {
	case *termNode:
		if m.cursor.bitmap != nil {
			m.cursor.bitmap.AddTo(set, int(span.from/64))
			return
		}
	case *documentSet:
		set.unite(m.set.within(span))
		return
	case *everything:
		set.fill(span.len())
		return
	case *conjunction:
		if marksQuickly(m) {
			joined := m.joined(span)
			set.unite(joined)
			s.words.give(joined)
			return
		}
	case *union:
		if m.least == 1 {
			for _, part := range m.active {
				s.mark(set, part.node, span)
			}
			return
		}
	}
	docs := m.matches(s.docs.take(0), span)
	set.add(docs, span.from)
	s.docs.give(docs)
}

// marksQuickly reports that making the set of an open node is quicker than testing many documents.
func marksQuickly(m matcher) bool {
	switch m := bare(m).(type) {
	case *termNode, *documentSet, *everything:
		return true
	case *conjunction:
		return m.joinsSets() && m.marking == len(m.active) && m.subtracts == m.excludes
	case *union:
		for _, part := range m.active {
			if !marksQuickly(part.node) {
				return false
			}
		}
		return m.least == 1
	default:
		return false
	}
}
