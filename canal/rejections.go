package canal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/mapping"
)

const (
	// mostRejections bounds the checkpoint. So many rejections are a fault of the mapping, not of rows.
	mostRejections = 100_000
	longestReason  = 300
	// loggedRejections is how many a generation logs one by one.
	loggedRejections = 100
	// mostRejectedTerms bounds the hidden terms that are kept with a rejection.
	mostRejectedTerms = 32
)

// rejections holds the documents that are left out of a generation.
type rejections struct {
	mu   sync.Mutex
	byID map[string]rejection
}

type rejection struct {
	Rejection
	// hidden is nil if the terms are not known.
	hidden []string
}

func (r *rejections) restore(stored []Rejection) {
	for _, one := range stored {
		put(&r.byID, one.ID, rejection{Rejection: one})
	}
}

func (r *rejections) has(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, ok := r.byID[id]
	return ok
}

func (r *rejections) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.byID)
}

func (r *rejections) ids() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.byID))
}

func (r *rejections) list() []Rejection {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := make([]Rejection, 0, len(r.byID))
	for _, one := range r.byID {
		list = append(list, one.Rejection)
	}
	return list
}

// carrying returns the ids of those that may carry one of the terms.
func (r *rejections) carrying(terms map[string]bool) (ids []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, one := range r.byID {
		if mayCarry(&mapping.Outcome{Document: mapping.Document{Hidden: one.hidden}, Rejected: true}, terms) {
			ids = append(ids, id)
		}
	}
	return ids
}

// note records the outcomes that are rejected, and forgets the others' earlier rejections. It returns the new ones.
func (r *rejections) note(outcomes []mapping.Outcome) (added []Rejection, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range outcomes {
		o := &outcomes[i]
		if !o.Rejected {
			delete(r.byID, o.ID)
			continue
		}
		reason := strings.ToValidUTF8(o.Reason[:min(len(o.Reason), longestReason)], "")
		one, known := r.byID[o.ID]
		if !known && len(r.byID) >= mostRejections {
			return added, fmt.Errorf("more than %d documents are rejected, the last because %s; mend the mapping", mostRejections, reason)
		}
		if one.Reason != reason {
			one.Rejection = Rejection{ID: o.ID, Reason: reason, At: time.Now().UTC().Truncate(time.Second)}
			added = append(added, one.Rejection)
		}
		if one.hidden = o.Hidden; len(one.hidden) > mostRejectedTerms {
			one.hidden = nil
		}
		put(&r.byID, o.ID, one)
	}
	return added, nil
}

func (a *applier) noteRejections(outcomes []mapping.Outcome) error {
	added, err := a.rejections.note(outcomes)
	for _, one := range added {
		a.count(func(t *Totals) {
			if t.Rejections++; t.Rejections <= loggedRejections || t.Rejections%1000 == 0 {
				a.ix.logger.Warn("a document was rejected", "id", one.ID, "reason", one.Reason, "rejections", t.Rejections)
			}
		})
	}
	return err
}

func (ix *index) rejected() []Rejection {
	ix.mu.Lock()
	generations := ix.generations()
	ix.mu.Unlock()
	if len(generations) == 0 {
		return []Rejection{}
	}
	list := generations[0].rejections.list()
	slices.SortFunc(list, func(a, b Rejection) int { return strings.Compare(a.ID, b.ID) })
	return list
}

func (ix *index) retryRejected(ctx context.Context) error {
	return ix.visit(ctx, func(ctx context.Context, a *applier) error {
		err := a.do(ctx, func(context.Context) error {
			a.work.rereadAll(a.rejections.ids())
			return nil
		})
		if err != nil {
			return err
		}
		return a.awaitFlush(ctx)
	})
}
