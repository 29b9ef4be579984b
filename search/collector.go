package search

import (
	"iter"
	"slices"
)

// ranked is a document with all that is needed to compare it with those of other segments.
type ranked struct {
	leaf  *leaf
	doc   uint32
	score float32
	marks []mark
}

// collector counts the live matches of a node and finds the first of them. For each segment it takes
// the cheapest way that the node and the order allow.
type collector struct {
	*compiler
	root   node
	ranker ranker // wants nothing if there are to be no hits
	after  []mark
	scores bool // every match that could have the best score must be scored
	lists  bool // the matches are kept for aggregations

	total    int64
	maxScore float64
	top      []ranked
	matched  matchSet

	// marks and keys are the memory of top's marks.
	marks []mark
	keys  []byte
}

func (c *collector) run() {
	for l, cost := range c.matchingLeaves(c.root) {
		c.collect(l, cost)
	}
}

// matchingLeaves opens a node on each segment, and yields those where it may match with its cost there.
// It ends early if the search is stopped.
func (c *compiler) matchingLeaves(m matcher) iter.Seq2[*leaf, uint32] {
	return func(yield func(*leaf, uint32) bool) {
		for i := range c.leaves {
			cost := m.open(&c.leaves[i])
			if c.stopped() || cost > 0 && !yield(&c.leaves[i], cost) {
				return
			}
		}
	}
}

func (c *collector) collect(l *leaf, cost uint32) {
	if c.ranker.wanted == 0 {
		c.count(l, cost)
		return
	}
	c.openRanker(l)
	switch {
	case c.ranker.order.bestScoreFirst() && prunes(c.root):
		c.count(l, cost)
		c.scoreContenders(l, cost)
	case c.scores:
		c.scoreAll(l, cost)
	case c.walk(l, cost):
		c.count(l, cost)
	default:
		c.list(l, cost, func(docs []uint32) { c.ranker.offer(docs, nil) })
	}
	c.mergeRanked(l)
}

func (c *collector) openRanker(l *leaf) {
	var bound []mark
	if len(c.top) == c.ranker.wanted {
		bound = c.top[len(c.top)-1].marks
	}
	c.ranker.open(l, c.after, bound)
}

// prunes reports whether two passes, one to count and one to score only the contenders, beat one that
// scores every match. They do not when finding the matches is most of the work.
func prunes(n node) bool {
	switch n := n.(type) {
	case *phraseNode, *threshold:
		return false
	case *union:
		return n.least == 1 && slices.ContainsFunc(n.active, func(part child) bool { return prunes(part.node) })
	case *conjunction:
		varies := func(part child) bool {
			_, fixed := part.node.(*constant)
			return !fixed
		}
		if slices.ContainsFunc(n.active[1:], varies) {
			return false
		}
		return prunes(n.active[0].node)
	default:
		return true
	}
}

// spans divides a segment so that the first span has about some number of a node's matches, and each
// later one twice as many. It ends early if the search is stopped.
type spans struct {
	span
	compiler   *compiler
	docs, size uint32
}

func (c *compiler) spans(l *leaf, cost, firstMatches uint32) spans {
	size := uint32(min(uint64(l.Docs())*uint64(firstMatches)/uint64(cost), maxSpan-1))/64*64 + 64
	return spans{compiler: c, docs: l.Docs(), size: size}
}

func (s *spans) next() bool {
	s.span, s.size = span{s.to, min(s.to+s.size, s.docs)}, min(2*s.size, maxSpan)
	return s.from < s.docs && !s.compiler.stopped()
}

// batch is how many matches a pass starts with when it has no bound to warm up.
const batch = 4096

// eachMatch passes the live matches of an open node to visit, which may change them, in ascending batches.
func (c *compiler) eachMatch(n matcher, l *leaf, cost uint32, visit func(docs []uint32)) {
	docs := c.scratch.docs.take(0)
	for s := c.spans(l, cost, batch); s.next(); {
		if docs = l.deleted.drop(n.matches(docs[:0], s.span)); len(docs) > 0 {
			visit(docs)
		}
	}
	c.scratch.docs.give(docs)
}

// eachScored is eachMatch with scores. It may leave out matches that score less than floor gives.
func (c *compiler) eachScored(n node, l *leaf, s spans, floor func(from uint32) float64, visit func([]uint32, []float64)) {
	docs, scores := c.scratch.docs.take(0), c.scratch.scores.take(0)
	for s.next() {
		if docs = l.deleted.drop(n.contenders(docs[:0], s.span, floor(s.from))); len(docs) > 0 {
			scores = resized(scores, len(docs))
			docs = n.score(docs, scores)
			visit(docs, scores[:len(docs)])
		}
	}
	c.scratch.scores.give(scores)
	c.scratch.docs.give(docs)
}

func noFloor(uint32) float64 { return 0 }

func (c *collector) count(l *leaf, cost uint32) {
	_, isUnion := bare(c.root).(*union)
	switch counter := counterOf(c.root); {
	case counter != nil && !c.lists:
		c.total += int64(counter.count())
	case counter != nil && counter.count() == l.live():
		c.total += int64(l.live())
		c.matched = append(c.matched, matchPart{leaf: l, all: true})
	case !c.lists && (isUnion || marksQuickly(c.root)):
		for s := c.spans(l, cost, maxSpan); s.next(); {
			set := c.scratch.setOf(c.root, s.span)
			c.total += int64(set.countWithout(l.deleted.within(s.span)))
			c.scratch.words.give(set)
		}
	default:
		c.list(l, cost, func([]uint32) {})
	}
}

func (c *collector) list(l *leaf, cost uint32, visit func(docs []uint32)) {
	c.eachMatch(c.root, l, cost, func(docs []uint32) {
		c.record(l, docs)
		visit(docs)
	})
}

func (c *collector) record(l *leaf, docs []uint32) {
	if c.total += int64(len(docs)); c.lists {
		c.matched = c.matched.with(c.scratch, l, docs)
	}
}

func (c *collector) scoreAll(l *leaf, cost uint32) {
	c.eachScored(c.root, l, c.spans(l, cost, batch), noFloor, func(docs []uint32, scores []float64) {
		c.record(l, docs)
		c.offerScored(docs, scores)
	})
}

func (c *collector) scoreContenders(l *leaf, cost uint32) {
	const warmUp = 64
	firstMatches := uint32(batch)
	if len(c.ranker.bound) == 0 {
		firstMatches = warmUp
	}
	c.eachScored(c.root, l, c.spans(l, cost, firstMatches), c.ranker.floor, c.offerScored)
}

func (c *collector) offerScored(docs []uint32, scores []float64) {
	for _, score := range scores {
		if score > c.maxScore {
			c.maxScore = score
		}
	}
	c.ranker.offer(docs, scores)
}

// walk reads the sort's column in order, if the matches are so many that the first ones turn up soon.
func (c *collector) walk(l *leaf, cost uint32) bool {
	m, ok := counterOf(c.root).(matcher)
	if _, needsAscending := m.(*termNode); !ok || needsAscending || uint64(c.ranker.wanted)*uint64(l.Docs())/uint64(cost) > uint64(cost) {
		return false
	}
	if c.ranker.walk(m.keep, 2*cost) {
		return true
	}
	c.openRanker(l)
	return false
}

// mergeRanked adds the segment's first documents to those of the segments before it.
func (c *collector) mergeRanked(l *leaf) {
	r := &c.ranker
	if r.settle(); len(r.entries) == 0 {
		return
	}
	old := len(c.top)
	c.top = slices.Grow(c.top, len(r.entries))[:old+len(r.entries)]
	c.marks = slices.Grow(c.marks[len(c.marks):], len(r.entries)*len(r.order))
	c.keys = slices.Grow(c.keys[len(c.keys):], len(r.entries)*8*len(r.order))
	for i, e := range slices.Backward(r.entries) {
		start := len(c.marks)
		c.marks, c.keys = r.appendMarks(c.marks, c.keys, e)
		hit := ranked{leaf: l, doc: e.doc, score: e.score, marks: c.marks[start:]}
		for ; old > 0 && r.order.compare(c.top[old-1].marks, hit.marks) > 0; old-- {
			c.top[old+i] = c.top[old-1]
		}
		c.top[old+i] = hit
	}
	c.top = c.top[:min(len(c.top), r.wanted)]
}
