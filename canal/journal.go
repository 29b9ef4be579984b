package canal

import (
	"slices"
	"sync"

	"sluice/canal/source"
	"sluice/mapping"
)

// journal tells a chunk what the stream has done since the chunk began to be read.
type journal struct {
	mu sync.Mutex
	// ticket covers every transaction that the applier has begun on.
	ticket  source.Ticket
	watches []*watch
}

// watch is the journal of one chunk.
type watch struct {
	ticket source.Ticket
	// touched holds the ids that the stream wrote or deleted, and fired the hidden terms that it looked up.
	touched, fired map[string]bool
	// overflowed reports that there were too many of them to hold.
	overflowed bool
}

func (j *journal) advance(ticket source.Ticket) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ticket = ticket
}

func (j *journal) watch() *watch {
	j.mu.Lock()
	defer j.mu.Unlock()
	w := &watch{ticket: j.ticket, touched: map[string]bool{}, fired: map[string]bool{}}
	j.watches = append(j.watches, w)
	return w
}

func (j *journal) release(w *watch) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.watches = slices.DeleteFunc(j.watches, func(other *watch) bool { return other == w })
}

func (j *journal) touch(id string) { j.record(func(w *watch) { w.touched[id] = true }) }

func (j *journal) fire(term string) { j.record(func(w *watch) { w.fired[term] = true }) }

func (j *journal) record(note func(*watch)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, w := range j.watches {
		if w.overflowed = w.overflowed || len(w.touched)+len(w.fired) >= mostMarks/chunksInFlight; !w.overflowed {
			note(w)
		}
	}
}

// judge reports whether the stream has had its own word on the id since, or may have had cause to.
// Only the applier, which alone records, calls it.
func (w *watch) judge(o *mapping.Outcome) (touched, doubtful bool) {
	if w.touched[o.ID] {
		return true, false
	}
	return false, w.overflowed || len(w.fired) > 0 && mayCarry(o, w.fired)
}

// mayCarry reports that the outcome has one of the terms, or was rejected before its terms were known.
func mayCarry(o *mapping.Outcome, terms map[string]bool) bool {
	return o.Rejected && o.Hidden == nil || slices.ContainsFunc(o.Hidden, func(term string) bool { return terms[term] })
}
