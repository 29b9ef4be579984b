package search

// tally adds up, for each of some documents, the nodes that match it and their scores.
type tally struct {
	scratch               *scratch
	leaf                  *leaf
	docs, counts, matched []uint32
	sums, bests, scores   []float64 // nil if there is no scoring
	// places has the place in docs of each of them, from the start of their span, and anything for other
	// documents. It is nil until it is needed.
	places []uint32
}

func (s *scratch) newTally(l *leaf, docs []uint32, scoring bool) tally {
	t := tally{scratch: s, leaf: l, docs: docs, counts: s.docs.take(len(docs)), matched: s.docs.take(len(docs))}
	clear(t.counts)
	if scoring {
		t.sums, t.bests, t.scores = s.scores.take(len(docs)), s.scores.take(len(docs)), s.scores.take(len(docs))
		clear(t.sums)
		clear(t.bests)
	}
	return t
}

// around returns the span that holds some documents, and about how many of a node's matches it has.
// It reports false if it would be too long.
func (l *leaf) around(docs []uint32, cost uint32) (s span, matches int, ok bool) {
	s = span{docs[0] / 64 * 64, min(docs[len(docs)-1]/64*64+64, l.Docs())}
	return s, int(uint64(cost) * uint64(s.len()) / uint64(l.Docs())), s.len() <= maxSpan
}

// add takes time in proportion to the part's matches or to the documents, whichever are fewer.
func (t *tally) add(part child) {
	const listingToTesting = 4
	var places []uint32
	if s, matches, ok := t.leaf.around(t.docs, part.cost); ok && (matches+8)*listingToTesting < len(t.docs) {
		places = t.fromMatches(part, s)
	} else {
		t.matched = append(t.matched[:0], t.docs...)
		places = toPlaces(keepOrScore(part.node, t.matched, t.scores), t.docs)
	}
	for _, at := range places {
		t.counts[at]++
	}
	if t.scores == nil {
		return
	}
	for i, at := range places {
		t.sums[at], t.bests[at] = t.sums[at]+t.scores[i], max(t.bests[at], t.scores[i])
	}
}

// fromMatches returns the places of the documents that a part matches, starting from its matches.
func (t *tally) fromMatches(part child, s span) []uint32 {
	if t.places == nil {
		t.places = t.scratch.docs.take(int(s.len()))
		for at, doc := range t.docs {
			t.places[doc-s.from] = uint32(at)
		}
	}
	t.matched = part.matches(t.matched[:0], s)
	kept := 0
	for _, doc := range t.matched {
		t.matched[kept] = doc
		kept += isEqual(t.docs[min(int(t.places[doc-s.from]), len(t.docs)-1)], doc)
	}
	found := t.matched[:kept]
	if t.scores != nil {
		found = part.score(found, t.scores)
	}
	for i, doc := range found {
		found[i] = t.places[doc-s.from]
	}
	return found
}

func (t *tally) release() {
	if t.places != nil {
		t.scratch.docs.give(t.places)
	}
	t.scratch.docs.give(t.matched)
	t.scratch.docs.give(t.counts)
	if t.scores != nil {
		t.scratch.scores.give(t.scores)
		t.scratch.scores.give(t.bests)
		t.scratch.scores.give(t.sums)
	}
}
