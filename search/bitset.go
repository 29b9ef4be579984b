package search

import (
	"math"
	"math/bits"
	"slices"
)

// bitset is a set of documents. Where its first bit is not document 0, callers pass that as base.
type bitset []uint64

func wordsFor(docs uint32) int { return int(docs+63) / 64 }

// cleared returns an empty set for that many documents, in s's memory if that is large enough.
func (s bitset) cleared(docs uint32) bitset {
	s = resized(s, wordsFor(docs))
	clear(s)
	return s
}

func (s bitset) add(docs []uint32, base uint32) {
	for _, doc := range docs {
		doc -= base
		s[doc>>6] |= 1 << (doc & 63)
	}
}

func (s bitset) unite(other bitset) {
	for i, word := range other[:len(s)] {
		s[i] |= word
	}
}

func (s bitset) intersect(other bitset) {
	for i, word := range other[:len(s)] {
		s[i] &= word
	}
}

func (s bitset) subtract(other bitset) {
	for i, word := range other[:len(s)] {
		s[i] &^= word
	}
}

// fill adds that many documents, from the first on, which must reach the last word.
func (s bitset) fill(docs uint32) {
	for i := range s[:docs/64] {
		s[i] = math.MaxUint64
	}
	if docs%64 > 0 {
		s[len(s)-1] |= 1<<(docs%64) - 1
	}
}

// keep keeps, in place, the documents that are in the set.
func (s bitset) keep(docs []uint32) []uint32 { return s.filter(docs, 0, 0) }

// drop keeps, in place, the documents that are not in the set, which may be nil.
func (s bitset) drop(docs []uint32) []uint32 {
	if s == nil {
		return docs
	}
	return s.filter(docs, 0, 1)
}

func (s bitset) filter(docs []uint32, base uint32, unwanted uint64) []uint32 {
	kept := 0
	for _, doc := range docs {
		docs[kept] = doc
		doc -= base
		kept += int(s[doc>>6]>>(doc&63)&1 ^ unwanted)
	}
	return docs[:kept]
}

// countOf returns how many of the documents are in the set.
func (s bitset) countOf(docs []uint32) uint32 {
	var count uint64
	for _, doc := range docs {
		count += s[doc>>6] >> (doc & 63) & 1
	}
	return uint32(count)
}

// countWithout returns the number of members that other, which may be nil, lacks.
func (s bitset) countWithout(other bitset) uint32 {
	count := 0
	if other == nil {
		for _, word := range s {
			count += bits.OnesCount64(word)
		}
		return uint32(count)
	}
	for i, unwanted := range other[:len(s)] {
		count += bits.OnesCount64(s[i] &^ unwanted)
	}
	return uint32(count)
}

// within returns the words that cover a span. Their base is span.from.
func (s bitset) within(span span) bitset {
	if s == nil {
		return nil
	}
	return s[span.from/64 : wordsFor(span.to)]
}

// appendTo appends the members, ascending.
func (s bitset) appendTo(dst []uint32, base uint32) []uint32 {
	const unrolled = 4
	at := len(dst)
	dst = dst[:cap(dst)]
	for _, word := range s {
		if len(dst) < at+64 {
			dst = slices.Grow(dst[:at], 64)
			dst = dst[:cap(dst)]
		}
		// Writing a few too many costs less than a branch on how many there are.
		end := at + bits.OnesCount64(word)
		for ; at < end; at += unrolled {
			out := (*[unrolled]uint32)(dst[at:])
			out[0] = base + uint32(bits.TrailingZeros64(word))
			word &= word - 1
			out[1] = base + uint32(bits.TrailingZeros64(word))
			word &= word - 1
			out[2] = base + uint32(bits.TrailingZeros64(word))
			word &= word - 1
			out[3] = base + uint32(bits.TrailingZeros64(word))
			word &= word - 1
		}
		at = end
		base += 64
	}
	return dst[:at]
}

// resized returns n elements with any content, in s's memory if that is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
