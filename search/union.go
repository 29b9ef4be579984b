package search

import (
	"fmt"
	"strings"
)

// union matches the documents that at least some of its parts do. It scores the best part plus tie
// times each of the others, so with a tie of 1 their sum.
type union struct {
	scratch *scratch
	parts   []node
	least   int
	tie     float64

	leaf   *leaf
	active []child
	// rests[i] bounds what the parts after active[i] add up to. It is empty until it is needed.
	rests []float64
	top   float64
}

func (n *union) open(l *leaf) uint32 {
	n.leaf, n.active, n.rests = l, openAll(n.active, n.parts, l), n.rests[:0]
	var cost uint64
	for _, part := range n.leads() {
		cost += uint64(part.cost)
	}
	return uint32(min(cost, uint64(l.Docs())))
}

// leads returns the cheapest parts that have every match between them.
func (n *union) leads() []child { return n.active[:max(0, len(n.active)-n.least+1)] }

// gather appends what each of the parts appends, and reports whether that is ascending and distinct.
// It sorts along the way, so that thousands of parts need no more room than a few.
func (n *union) gather(dst []uint32, s span, parts []child, appendPart func(dst []uint32, i int) []uint32) (_ []uint32, sorted bool) {
	start, lists := len(dst), 0
	for i := range parts {
		before := len(dst)
		if dst = appendPart(dst, i); len(dst) > before {
			lists++
		}
		if len(dst)-start > 2*maxSpan {
			dst = n.scratch.sortDistinct(dst, start, s)
		}
	}
	return dst, lists <= 1
}

func (n *union) merge(dst []uint32, s span, parts []child, appendPart func(dst []uint32, i int) []uint32) []uint32 {
	all, sorted := n.gather(dst, s, parts, appendPart)
	if sorted {
		return all
	}
	return n.scratch.sortDistinct(all, len(dst), s)
}

func (n *union) matches(dst []uint32, s span) []uint32 {
	all := n.merge(dst, s, n.leads(), func(dst []uint32, i int) []uint32 { return n.active[i].matches(dst, s) })
	if n.least > 1 {
		return narrow(all, len(dst), n.keep)
	}
	return all
}

// scatter appends the matches in any order, and perhaps several times.
func scatter(dst []uint32, m matcher, s span) []uint32 {
	n, ok := bare(m).(*union)
	if !ok || n.least > 1 {
		return m.matches(dst, s)
	}
	dst, _ = n.gather(dst, s, n.active, func(dst []uint32, i int) []uint32 { return scatter(dst, n.active[i].node, s) })
	return dst
}

func (n *union) keep(docs []uint32) []uint32 { return n.score(docs, nil) }

// score only matches if scores is nil.
func (n *union) score(docs []uint32, scores []float64) []uint32 {
	if len(n.active) == 1 {
		return keepOrScore(n.active[0], docs, scores)
	}
	t := n.scratch.newTally(docs, scores != nil)
	defer t.release()
	for _, part := range n.active {
		t.add(part)
	}
	kept := 0
	for i, doc := range docs {
		if int(t.counts[i]) >= n.least {
			if docs[kept] = doc; scores != nil {
				scores[kept] = n.combine(t.bests[i], t.sums[i])
			}
			kept++
		}
	}
	return docs[:kept]
}

func keepOrScore(n node, docs []uint32, scores []float64) []uint32 {
	if scores == nil {
		return n.keep(docs)
	}
	return n.score(docs, scores)
}

func (n *union) combine(best, sum float64) float64 { return rounded(best + float64(n.tie*(sum-best))) }

func (n *union) ceiling() float64 {
	if len(n.rests) == 0 {
		n.rests = resized(n.rests, len(n.active))
		var best, sum float64
		for i := len(n.active) - 1; i >= 0; i-- {
			n.rests[i] = sum
			part := n.active[i].ceiling()
			best, sum = max(best, part), sum+part
		}
		n.top = n.combine(best, sum)
	}
	return n.top
}

// contenders makes each part answer for the documents that no cheaper part has. So the costly parts,
// the common words, face the highest floors.
func (n *union) contenders(dst []uint32, s span, floor float64) []uint32 {
	if floor > 0 && floor > n.ceiling() {
		return dst
	}
	return n.merge(dst, s, n.leads(), func(dst []uint32, i int) []uint32 {
		if floor <= 0 || n.tie == 0 {
			return n.active[i].contenders(dst, s, floor)
		}
		return n.active[i].contenders(dst, s, lowered(floor, n.rests[i]))
	})
}

func (n *union) explain(doc uint32) Explanation {
	e := Explanation{Description: "sum of:", Details: explainMatching(nil, n.active, doc)}
	if n.tie != 1 {
		e.Description = fmt.Sprintf("max plus %g times others of:", n.tie)
	}
	e.Value, _ = scoreOf(n, doc)
	return e
}

func explainMatching(dst []Explanation, parts []child, doc uint32) []Explanation {
	for _, part := range parts {
		if _, matches := scoreOf(part, doc); matches {
			dst = append(dst, part.explain(doc))
		}
	}
	return dst
}

func (n *union) String() string {
	separator, suffix := " ", ""
	if n.tie != 1 {
		separator = " | "
	}
	if n.least > 1 {
		suffix = fmt.Sprintf("~%d", n.least)
	} else if n.tie != 0 && n.tie != 1 {
		suffix = fmt.Sprintf("~%g", n.tie)
	}
	return "(" + strings.Join(appendStrings(nil, "", n.parts), separator) + ")" + suffix
}

func appendStrings(dst []string, prefix string, nodes []node) []string {
	for _, n := range nodes {
		dst = append(dst, prefix+n.String())
	}
	return dst
}

// tally adds up, for each of some documents, the nodes that match it and their scores.
type tally struct {
	scratch               *scratch
	docs, counts, matched []uint32
	sums, bests, scores   []float64 // nil if there is no scoring
}

func (s *scratch) newTally(docs []uint32, scoring bool) tally {
	t := tally{scratch: s, docs: docs, counts: s.docs.take(len(docs)), matched: s.docs.take(len(docs))}
	clear(t.counts)
	if scoring {
		t.sums, t.bests, t.scores = s.scores.take(len(docs)), s.scores.take(len(docs)), s.scores.take(len(docs))
		clear(t.sums)
		clear(t.bests)
	}
	return t
}

func (t *tally) add(n node) {
	copy(t.matched, t.docs)
	at := 0
	for i, doc := range keepOrScore(n, t.matched, t.scores) {
		for t.docs[at] != doc {
			at++
		}
		if t.counts[at]++; t.scores != nil {
			t.sums[at] += t.scores[i]
			if t.scores[i] > t.bests[at] {
				t.bests[at] = t.scores[i]
			}
		}
	}
}

func (t *tally) release() {
	t.scratch.docs.give(t.matched)
	t.scratch.docs.give(t.counts)
	if t.scores != nil {
		t.scratch.scores.give(t.scores)
		t.scratch.scores.give(t.bests)
		t.scratch.scores.give(t.sums)
	}
}
