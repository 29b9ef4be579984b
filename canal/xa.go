package canal

import (
	"maps"
	"slices"

	"sluice/canal/binlog"
)

// mostPreparedIDs bounds the ids of one prepared transaction that a checkpoint holds.
const mostPreparedIDs = 1000

// twoPhase holds back the marks of XA transactions, whose rows are logged when they are prepared and
// count only when they commit. Those that are just a few ids are in the checkpoint instead. The
// others do not outlive the applier, and their commit then costs a reconcile.
type twoPhase struct {
	preparing *marks
	prepared  map[string]*marks
}

// marksFor returns where a transaction's marks go.
func (x *twoPhase) marksFor(t *binlog.Transaction, usual *marks) *marks {
	if t.XA != binlog.XAPrepare && t.XA != binlog.XAOnePhase {
		return usual
	}
	if x.preparing == nil {
		x.preparing = &marks{}
	}
	return x.preparing
}

// endXA acts on the last piece of a transaction.
func (a *applier) endXA(t *binlog.Transaction) {
	if t.XA == binlog.NotXA {
		return
	}
	held, known := a.takePrepared(t.XID) // of a prepare too: XIDs that differ only in their format share an entry
	if preparing := a.xa.preparing; preparing != nil {
		held.add(preparing)
		a.xa.preparing = nil
	}
	a.ticket.EndedXA = slices.DeleteFunc(slices.Clone(a.ticket.EndedXA), func(xid string) bool { return xid == t.XID })
	switch t.XA {
	case binlog.XAPrepare:
		a.keepPrepared(t.XID, held)
	case binlog.XACommit:
		if a.ticket.EndedXA = append(a.ticket.EndedXA, t.XID); !known {
			a.work.reconcile("an XA transaction committed whose rows were logged before sluice could note them", rootNames(a.plan)...)
		}
		a.work.add(held)
	case binlog.XAOnePhase:
		a.work.add(held)
	default:
	}
	a.journal.advance(a.ticket)
}

func (a *applier) takePrepared(xid string) (*marks, bool) {
	if held := a.xa.prepared[xid]; held != nil {
		delete(a.xa.prepared, xid)
		return held, true
	}
	held := &marks{}
	ids, known := a.cp.Prepared[xid]
	if known {
		held.rereadAll(ids)
		a.cp.Prepared = maps.Clone(a.cp.Prepared)
		delete(a.cp.Prepared, xid)
	}
	return held, known
}

func (a *applier) keepPrepared(xid string, held *marks) {
	if held.count() > min(len(held.dirty), mostPreparedIDs) || len(held.roots) > 0 {
		put(&a.xa.prepared, xid, held)
		return
	}
	a.cp.Prepared = maps.Clone(a.cp.Prepared)
	put(&a.cp.Prepared, xid, slices.Sorted(maps.Keys(held.dirty)))
}
