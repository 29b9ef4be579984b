package search

import (
	"cmp"
	"math"
	"slices"
)

// entry is a document of the open segment, with its place by the first key.
type entry struct {
	first, doc uint32
	score      float32
}

// ranker finds the first documents of one segment in an order. It gathers those that come before its
// bound, and now and then sorts them, cuts them down and lowers the bound.
type ranker struct {
	scratch *scratch
	order   order
	wanted  int

	leaf    *leaf
	scales  []scale
	entries []entry
	settled int // how many entries there were after the last sort
	// Only documents between after and bound are taken. Either is empty when there is no such limit.
	after, bound []uint32
}

// open turns to a segment. The marks may be nil.
func (r *ranker) open(l *leaf, after, bound []mark) {
	r.leaf, r.scales, r.entries, r.settled = l, resized(r.scales, len(r.order)), r.entries[:0], 0
	for i := range r.scales {
		r.scales[i].open(&r.order[i], l)
	}
	r.after, r.bound = r.appendPlaces(r.after[:0], after), r.appendPlaces(r.bound[:0], bound)
}

func (r *ranker) appendPlaces(dst []uint32, marks []mark) []uint32 {
	for i, m := range marks {
		dst = append(dst, r.scales[i].placeOf(m))
	}
	return dst
}

func (r *ranker) compare(a, b entry) int {
	c := cmp.Compare(a.first, b.first)
	for i := 1; c == 0 && i < len(r.scales); i++ {
		if i == len(r.scales)-1 && r.leaf.inIDOrder {
			return cmp.Compare(a.doc, b.doc)
		}
		c = cmp.Compare(r.scales[i].place(a.doc, a.score), r.scales[i].place(b.doc, b.score))
	}
	return c
}

func (r *ranker) compareTo(e entry, places []uint32) int {
	c := cmp.Compare(e.first, places[0])
	for i := 1; c == 0 && i < len(places); i++ {
		c = cmp.Compare(r.scales[i].place(e.doc, e.score), places[i])
	}
	return c
}

// firstOr returns the first of some places.
func firstOr(places []uint32, otherwise uint32) uint32 {
	if len(places) == 0 {
		return otherwise
	}
	return places[0]
}

// offer takes live matches, in any order. Scores may be nil if the order does not use them.
func (r *ranker) offer(docs []uint32, scores []float64) {
	firsts := r.scratch.docs.take(len(docs))
	defer r.scratch.docs.give(firsts)
	r.scales[0].places(firsts, docs, scores)

	least, most := firstOr(r.after, 0), firstOr(r.bound, lastPlace)
	for i, first := range firsts {
		if first > most || first < least {
			continue
		}
		e := entry{first: first, doc: docs[i]}
		if scores != nil {
			e.score = float32(scores[i])
		}
		if len(r.bound) > 0 && r.compareTo(e, r.bound) >= 0 || len(r.after) > 0 && r.compareTo(e, r.after) <= 0 {
			continue
		}
		if r.entries = append(r.entries, e); len(r.entries) >= 2*r.wanted {
			r.settle()
			most = r.bound[0]
		}
	}
	if len(r.entries) >= r.wanted && len(r.entries)-r.settled > r.wanted/4 {
		r.settle()
	}
}

// settle sorts the entries and cuts them down.
func (r *ranker) settle() {
	if len(r.entries) == r.settled {
		return
	}
	slices.SortFunc(r.entries, r.compare)
	if len(r.entries) >= r.wanted {
		r.entries = r.entries[:r.wanted]
		last := r.entries[r.wanted-1]
		r.bound = r.bound[:0]
		for i := range r.scales {
			r.bound = append(r.bound, r.scales[i].place(last.doc, last.score))
		}
	}
	r.settled = len(r.entries)
}

// floor returns the least score with which a document from the given one on could still be taken.
// The order must have the best score first.
func (r *ranker) floor(from uint32) float64 {
	if len(r.bound) == 0 {
		return 0
	}
	score := r.scales[0].scoreAt(r.bound[0])
	if len(r.scales) == 2 && r.leaf.inIDOrder && r.scales[1].place(from, 0) >= r.bound[1] {
		score = math.Nextafter32(score, math.MaxFloat32) // a tie would be lost on the id
	}
	return float64(score)
}

// walk goes through the column of the first key in order, until the rest cannot matter, and offers the
// documents that keep keeps. It reports false if that is not possible or takes more than budget steps;
// then the ranker must be opened again.
func (r *ranker) walk(keep func([]uint32) []uint32, budget uint32) bool {
	const firstStep, longestStep = 64, 4096
	s := &r.scales[0]
	if s.column == nil || s.column.Multi() || !s.column.Complete() && s.missing != lastPlace {
		return false
	}
	from, to := r.ranksAhead()
	buffer := r.scratch.docs.take(longestStep)
	defer r.scratch.docs.give(buffer)
	for step := uint32(firstStep); from < to; step = min(2*step, longestStep) {
		docs := buffer[:min(step, to-from)]
		if budget < uint32(len(docs)) {
			return false
		}
		budget -= uint32(len(docs))
		if s.Descending {
			to -= uint32(len(docs))
			s.column.ReadDocs(docs, to)
			slices.Reverse(docs)
		} else {
			s.column.ReadDocs(docs, from)
			from += uint32(len(docs))
		}
		reached := s.place(docs[len(docs)-1], 0)
		r.offer(keep(r.leaf.deleted.drop(docs)), nil)
		if reached > firstOr(r.bound, lastPlace) {
			return true
		}
	}
	return s.column.Complete() || firstOr(r.bound, lastPlace) < lastPlace
}

// ranksAhead returns ranks of the first key's column that hold every document which follows r.after.
func (r *ranker) ranksAhead() (from, to uint32) {
	s := &r.scales[0]
	keys := ordinals{0, s.column.Len()}
	if len(r.after) > 0 {
		reached := (r.after[0] ^ s.flip) / placesPerOrdinal
		if s.Descending {
			keys.end = min(reached, keys.end)
		} else {
			keys.first = min(max(reached, 1)-1, keys.end)
		}
	}
	return s.column.Rank(keys.first), s.column.Rank(keys.end)
}

// appendMarks appends an entry's marks, and their keys to keys.
func (r *ranker) appendMarks(marks []mark, keys []byte, e entry) ([]mark, []byte) {
	for i := range r.scales {
		var m mark
		m, keys = r.scales[i].mark(keys, e.doc, e.score)
		marks = append(marks, m)
	}
	return marks, keys
}
