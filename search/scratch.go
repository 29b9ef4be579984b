package search

import (
	"slices"
	"sync"

	"sluice/search/segment"
)

// scratch is the working memory of one search, which the next one takes over.
type scratch struct {
	docs   buffers[uint32]
	scores buffers[float64]
	words  buffers[uint64]
	runs   buffers[run]
	// lentSets are given back to words when the search ends.
	lentSets []*bitset

	postings     []*segment.Postings
	usedPostings int
	// places finds a document's place in a block of postings by its low bits. Stale entries do no
	// harm, since the reader checks them against the block.
	places [1 << 14]uint8
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) release() {
	const keptPostings = 64
	for _, set := range s.lentSets {
		s.words.give(*set)
	}
	s.lentSets = slices.Delete(s.lentSets, 0, len(s.lentSets))
	for _, p := range s.postings[:s.usedPostings] {
		*p = segment.Postings{} // lets go of the segment
	}
	s.postings, s.usedPostings = slices.Delete(s.postings, min(len(s.postings), keptPostings), len(s.postings)), 0
	scratches.Put(s)
}

func (s *scratch) newPostings() *segment.Postings {
	if s.usedPostings == len(s.postings) {
		s.postings = append(s.postings, new(segment.Postings))
	}
	s.usedPostings++
	return s.postings[s.usedPostings-1]
}

// clearSet makes set an empty set for that many documents, which lasts until the search ends.
func (s *scratch) clearSet(set *bitset, docs uint32) {
	if *set == nil {
		*set = s.words.take(wordsFor(docs))
		s.lentSets = append(s.lentSets, set)
	}
	*set = set.cleared(docs)
}

// buffers is a stack of spare slices.
type buffers[T any] struct {
	spare [][]T
	held  int // their capacity in all
}

// take returns n elements with any content.
func (b *buffers[T]) take(n int) []T {
	if len(b.spare) == 0 {
		return make([]T, n, max(n, segment.BlockSize))
	}
	last := len(b.spare) - 1
	s := b.spare[last]
	b.spare[last] = nil
	b.spare, b.held = b.spare[:last], b.held-cap(s)
	return resized(s, n)
}

func (b *buffers[T]) clone(s []T) []T { return append(b.take(0), s...) }

func (b *buffers[T]) give(s []T) {
	const mostHeld = 1 << 21
	if b.held+cap(s) <= mostHeld {
		b.spare, b.held = append(b.spare, s), b.held+cap(s)
	}
}
