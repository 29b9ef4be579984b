package search

import "slices"

// This file works on ascending lists of documents. Its loops avoid branches that depend on the
// documents, since the processor would guess half of them wrong.

// isEqual returns 1 or 0.
func isEqual(a, b uint32) int { return int((uint64(a^b) - 1) >> 63) }

// isLess returns 1 or 0.
func isLess(a, b uint32) int { return int((uint64(a) - uint64(b)) >> 63) }

// countBelow is a binary search in docs, which is not empty.
func countBelow(docs []uint32, limit uint32) int {
	at := 0
	for n := len(docs); n > 1; n -= n / 2 {
		at += n / 2 & -isLess(docs[at+n/2-1], limit)
	}
	return at + isLess(docs[at], limit)
}

// narrow applies keep to the part of docs from start on.
func narrow(docs []uint32, start int, keep func([]uint32) []uint32) []uint32 {
	if start == len(docs) {
		return docs
	}
	return docs[:start+len(keep(docs[start:]))]
}

// toPlaces replaces each document of some by its place in all, which has them all.
func toPlaces(some, all []uint32) []uint32 {
	const scanned = 8 // a run of that many is quicker to scan, though its end is guessed wrong
	if len(some)*scanned < len(all) || len(some) == len(all) {
		at := 0
		for i, doc := range some {
			for all[at] != doc {
				at++
			}
			some[i] = uint32(at)
		}
		return some
	}
	for at, i := 0, 0; i < len(some); at++ {
		found := isEqual(all[at], some[i])
		some[i] ^= (some[i] ^ uint32(at)) & uint32(-found)
		i += found
	}
	return some
}

// subtract keeps, in place, the documents that are not among unwanted, which are all among docs.
func subtract(docs, unwanted []uint32) []uint32 {
	kept, at := 0, 0
	for i := 0; i < len(unwanted); at++ {
		found := isEqual(docs[at], unwanted[i])
		docs[kept] = docs[at]
		kept, i = kept+1-found, i+found
	}
	return append(docs[:kept], docs[at:]...)
}

// appendMerged appends the documents that are in either list.
func appendMerged(dst, a, b []uint32) []uint32 {
	at, i, j := len(dst), 0, 0
	dst = slices.Grow(dst, len(a)+len(b))[:at+len(a)+len(b)]
	for ; i < len(a) && j < len(b); at++ {
		x, y := a[i], b[j]
		dst[at] = min(x, y)
		i, j = i+1-isLess(y, x), j+1-isLess(x, y)
	}
	return append(append(dst[:at], a[i:]...), b[j:]...)
}

// gatherer joins lists of documents in a span, which are appended to docs one after another. It merges
// a few short lists, and sorts others by way of a set.
type gatherer struct {
	scratch  *scratch
	span     span
	docs     []uint32
	start    int
	merged   int // how many documents have passed through merges
	unsorted bool
}

// took takes docs with one more list.
func (g *gatherer) took(docs []uint32) {
	const docsPerMerged = 32
	old, added := docs[g.start:len(g.docs)], docs[len(g.docs):]
	switch g.docs = docs; {
	case len(old) == 0 || len(added) == 0:
	case !g.unsorted && g.merged+len(old)+len(added) <= int(g.span.len()/docsPerMerged):
		merged := appendMerged(g.scratch.docs.take(0), old, added)
		g.docs = append(g.docs[:g.start], merged...)
		g.merged += len(merged)
		g.scratch.docs.give(merged)
	default:
		// Sorting along the way lets thousands of lists take no more room than a few.
		if g.unsorted = true; len(old) > 2*maxSpan {
			g.docs = g.sorted()
		}
	}
}

func (g *gatherer) sorted() []uint32 {
	if !g.unsorted {
		return g.docs
	}
	set := bitset(g.scratch.words.take(0)).cleared(g.span.len())
	defer g.scratch.words.give(set)
	set.add(g.docs[g.start:], g.span.from)
	return set.appendTo(g.docs[:g.start], g.span.from)
}
