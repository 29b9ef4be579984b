package search

import (
	"bytes"
	"iter"
	"slices"
)

// selection keeps the first items of an order, in memory for twice as many.
type selection[T any] struct {
	wanted  int
	compare func(a, b T) int
	items   []T
	full    bool // items[wanted-1] is the last that is known to be wanted
}

func newSelection[T any](wanted int, compare func(a, b T) int) *selection[T] {
	return &selection[T]{wanted: wanted, compare: compare, items: make([]T, 0, 2*min(wanted, 128))}
}

// admits reports whether the item could be among the first.
func (s *selection[T]) admits(item T) bool {
	return s.wanted > 0 && (!s.full || s.compare(item, s.items[s.wanted-1]) < 0)
}

func (s *selection[T]) add(item T) {
	if !s.admits(item) {
		return
	}
	if s.items = append(s.items, item); len(s.items)/2 >= s.wanted {
		s.sorted()
	}
}

func (s *selection[T]) sorted() []T {
	slices.SortFunc(s.items, s.compare)
	if len(s.items) >= s.wanted && s.wanted > 0 {
		s.items, s.full = s.items[:s.wanted], true
	}
	return s.items
}

// merger is a heap of cursors over sorted lists. The cursor that is at the first item is on top.
type merger[T interface{ advance() bool }] struct {
	cursors []T
	before  func(a, b T) bool
}

// newMerger takes over cursors that have not yet been advanced to their first items.
func newMerger[T interface{ advance() bool }](cursors []T, before func(a, b T) bool) merger[T] {
	m := merger[T]{slices.DeleteFunc(cursors, func(c T) bool { return !c.advance() }), before}
	for i := len(m.cursors)/2 - 1; i >= 0; i-- {
		m.sink(i)
	}
	return m
}

func (m *merger[T]) done() bool { return len(m.cursors) == 0 }

func (m *merger[T]) top() T { return m.cursors[0] }

// advance moves the cursor on top to its next item.
func (m *merger[T]) advance() {
	if last := len(m.cursors) - 1; !m.top().advance() {
		m.cursors[0] = m.cursors[last]
		m.cursors = m.cursors[:last]
	}
	m.sink(0)
}

func (m *merger[T]) sink(at int) {
	for heap := m.cursors; 2*at+1 < len(heap); {
		child := 2*at + 1
		if child+1 < len(heap) && m.before(heap[child+1], heap[child]) {
			child++
		}
		if !m.before(heap[child], heap[at]) {
			return
		}
		heap[at], heap[child], at = heap[child], heap[at], child
	}
}

// keyCursor reads one segment's keys in order, each with a number.
type keyCursor struct {
	// next appends the next key to dst.
	next   func(dst []byte) (key []byte, number uint32, ok bool)
	leaf   *leaf
	key    []byte
	number uint32
}

func (c *keyCursor) advance() (ok bool) {
	c.key, c.number, ok = c.next(c.key[:0])
	return ok
}

func mergeKeys(cursors []*keyCursor) merger[*keyCursor] {
	return newMerger(cursors, func(a, b *keyCursor) bool { return bytes.Compare(a.key, b.key) < 0 })
}

// sumByKey yields each key, which lasts until the next, with the sum of its numbers. It ends early if the search is stopped.
func (c *compiler) sumByKey(cursors []*keyCursor) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		var key []byte
		for m, steps := mergeKeys(cursors), 0; !m.done() && !c.stoppedAt(&steps); {
			key = append(key[:0], m.top().key...)
			var sum int64
			for ; !m.done() && bytes.Equal(m.top().key, key); m.advance() {
				sum += int64(m.top().number)
			}
			if !yield(key, sum) {
				return
			}
		}
	}
}
