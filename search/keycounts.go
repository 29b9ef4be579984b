package search

import (
	"encoding/binary"
	"iter"
	"math"
)

// keyCounts holds how many of some documents have each key of a field.
type keyCounts struct {
	*compiler
	field   *aggregatedField
	docs    matchSet
	runs    [][]run // by part
	missing int64
}

func (c *compiler) countKeys(f *aggregatedField, docs matchSet) keyCounts {
	k := keyCounts{compiler: c, field: f, docs: docs, runs: make([][]run, len(docs))}
	for i := range docs {
		var missing int64
		k.runs[i], missing = docs[i].runs(c.scratch, f.in(docs[i].leaf), countDocuments)
		k.missing += missing
	}
	return k
}

func (k *keyCounts) release() {
	for _, runs := range k.runs {
		k.scratch.runs.give(runs)
	}
}

// all yields the keys in order, the stand-in among them, with their counts. A key lasts until the next.
func (k *keyCounts) all() iter.Seq2[[]byte, int64] {
	standsIn := k.field.standInKey != nil && k.missing > 0
	if least, width, ok := k.numberSpan(); ok && !standsIn {
		return k.byNumber(least, width)
	}
	cursors := make([]*keyCursor, len(k.runs), len(k.runs)+1)
	for i, runs := range k.runs {
		column := k.field.in(k.docs[i].leaf)
		cursors[i] = &keyCursor{next: func(dst []byte) ([]byte, uint32, bool) {
			if len(runs) == 0 {
				return dst, 0, false
			}
			next := runs[0]
			runs = runs[1:]
			return column.AppendKey(dst, next.ordinal), next.count, true
		}}
	}
	if standsIn {
		cursors = append(cursors, &keyCursor{next: func(dst []byte) ([]byte, uint32, bool) {
			ok := standsIn
			standsIn = false
			return append(dst, k.field.standInKey...), uint32(k.missing), ok
		}})
	}
	return k.sumByKey(cursors)
}

// numberSpan reports whether the keys are numbers that lie so close together that a table beats merging.
func (k *keyCounts) numberSpan() (least uint64, width int, ok bool) {
	const slotsPerRun, widest = 64, 1 << 18
	least, greatest, total := uint64(math.MaxUint64), uint64(0), 0
	for i, runs := range k.runs {
		if column := k.field.in(k.docs[i].leaf); len(runs) > 0 && k.field.HasNumbers() {
			least, greatest = min(least, column.Number(runs[0].ordinal)), max(greatest, column.Number(runs[len(runs)-1].ordinal))
			total += len(runs)
		}
	}
	return least, int(greatest-least) + 1, total > 0 && greatest-least < uint64(min(total*slotsPerRun, widest))
}

func (k *keyCounts) byNumber(least uint64, width int) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		table := k.scratch.words.take(width)
		defer k.scratch.words.give(table)
		clear(table)
		for i, runs := range k.runs {
			column := k.field.in(k.docs[i].leaf)
			for _, r := range runs {
				table[column.Number(r.ordinal)-least] += uint64(r.count)
			}
		}
		key := make([]byte, 8)
		for i, count := range table {
			if count > 0 {
				if binary.BigEndian.PutUint64(key, least+uint64(i)); !yield(key, int64(count)) {
					return
				}
			}
		}
	}
}
