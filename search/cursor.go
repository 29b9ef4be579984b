package search

import (
	"slices"

	"sluice/search/segment"
)

// cursor reads one term's postings in one segment. It is quickest when it moves forward.
type cursor struct {
	*segment.Postings
	scratch *scratch
	block   int             // where the last move ended
	entered int             // the block whose frequencies and positions can be read, or -1
	loaded  int             // the block that docs holds, or -1
	bitmap  *segment.Bitmap // nil unless the term is dense
	docs    []uint32        // never changed
}

func (c *cursor) reset(s *scratch, term segment.Term) {
	if c.Postings == nil {
		c.Postings, c.scratch = s.newPostings(), s
	}
	c.Reset(term)
	c.block, c.entered, c.loaded, c.bitmap = 0, -1, -1, c.Bitmap()
}

// seek returns the block that would hold doc, or Blocks.
func (c *cursor) seek(doc uint32) int {
	if c.block > 0 && c.Last(c.block-1) >= doc {
		c.block = 0
	}
	if c.block < c.Blocks() && c.Last(c.block) < doc {
		c.block = c.Seek(c.block+1, doc)
	}
	return c.block
}

func (c *cursor) load(block int) []uint32 {
	if c.block = block; c.loaded != block {
		c.docs, c.loaded, c.entered = c.Load(block), block, block
	}
	c.enter(block)
	return c.docs
}

func (c *cursor) enter(block int) {
	if c.entered != block {
		c.Enter(block)
		c.entered = block
	}
}

// find enters the block that holds a document, and returns its place there.
func (c *cursor) find(doc uint32) (place int, found bool) {
	if c.bitmap != nil {
		if place, found = c.bitmap.Rank(doc); found {
			c.enter(place / segment.BlockSize)
		}
		return place % segment.BlockSize, found
	}
	block := c.seek(doc)
	if block == c.Blocks() {
		return 0, false
	}
	docs := c.load(block)
	place = countBelow(docs, doc)
	return place, place < len(docs) && docs[place] == doc
}

// overlaps reports whether a block, which does not end before the span, may have documents in it.
func (c *cursor) overlaps(block int, s span) bool {
	return block < c.Blocks() && (block == 0 || c.Last(block-1)+1 < s.to)
}

// clip returns the places in docs of those that are in the span.
func clip(docs []uint32, s span) (from, to int) {
	if to = len(docs); docs[to-1] >= s.to {
		to = countBelow(docs, s.to)
	}
	if docs[0] < s.from {
		from = countBelow(docs, s.from)
	}
	return from, to
}

func (c *cursor) appendSpan(dst []uint32, s span) []uint32 {
	for block := c.seek(s.from); c.overlaps(block, s); block++ {
		docs := c.load(block)
		from, to := clip(docs, s)
		dst = append(dst, docs[from:to]...)
	}
	return dst
}

// intersect keeps, in place, the documents that have the term. Unless freqs is nil, it sets freqs[i] for
// each document i that it keeps.
func (c *cursor) intersect(docs, freqs []uint32) []uint32 {
	if c.bitmap != nil {
		docs = c.bitmap.Keep(docs)
		for i := range min(len(docs), len(freqs)) {
			place, _ := c.find(docs[i])
			freqs[i] = c.Freq(place)
		}
		return docs
	}
	var places [segment.BlockSize + 1]uint8
	kept := 0
	for rest := docs; len(rest) > 0; {
		block := c.seek(rest[0])
		if block == c.Blocks() {
			break
		}
		n := c.locate(c.load(block), &rest, c.Last(block), &places)
		for _, place := range places[:n] {
			docs[kept] = c.docs[place]
			if freqs != nil {
				freqs[kept] = c.Freq(int(place))
			}
			kept++
		}
	}
	return docs[:kept]
}

// locate takes the documents up to last off the front of wanted, lists the places of those that are
// in block, and returns their number.
func (c *cursor) locate(block []uint32, wanted *[]uint32, last uint32, places *[segment.BlockSize + 1]uint8) (found int) {
	const worthTable = 12
	const tableSize = uint32(len(c.scratch.places))
	docs, taken := *wanted, 0
	if len(docs) > worthTable && docs[worthTable] <= last && block[len(block)-1]-block[0] < tableSize {
		table := &c.scratch.places
		for place, doc := range block {
			table[doc%tableSize] = uint8(place)
		}
		for ; taken < len(docs) && docs[taken] <= last; taken++ {
			place := min(int(table[docs[taken]%tableSize]), len(block)-1)
			places[found] = uint8(place)
			found += isEqual(block[place], docs[taken])
		}
	} else {
		for ; taken < len(docs) && docs[taken] <= last; taken++ {
			place := min(countBelow(block, docs[taken]), len(block)-1)
			places[found] = uint8(place)
			found += isEqual(block[place], docs[taken])
			if docs[taken] > block[len(block)-1] { // only in a term's last block
				taken = len(docs) - 1
			}
		}
	}
	*wanted = docs[taken:]
	return found
}

// appendPositions appends the term's positions in a document, if it has any.
func (c *cursor) appendPositions(dst []uint32, doc uint32) []uint32 {
	place, found := c.find(doc)
	if !found {
		return dst
	}
	freq := int(c.Freq(place))
	dst = slices.Grow(dst, freq)
	c.Positions(place, dst[len(dst):])
	return dst[:len(dst)+freq]
}

// addTo adds every document of the term to a set.
func (c *cursor) addTo(set bitset) {
	if c.bitmap != nil {
		c.bitmap.AddTo(set, 0)
		return
	}
	for block := range c.Blocks() {
		set.add(c.load(block), 0)
	}
}

// countLive returns the number of the term's documents that are not deleted.
func (c *cursor) countLive(s *scratch, l *leaf, term segment.Term) uint32 {
	if l.deleted == nil {
		return term.Docs
	}
	c.reset(s, term)
	switch {
	case int(l.deletions) < c.Blocks():
		deleted := s.docs.clone(l.deletedDocs())
		defer s.docs.give(deleted)
		return term.Docs - uint32(len(c.intersect(deleted, nil)))
	case c.bitmap != nil:
		return term.Docs - c.bitmap.CountIn(l.deleted)
	}
	live := term.Docs
	for block := range c.Blocks() {
		live -= l.deleted.countOf(c.load(block))
	}
	return live
}
