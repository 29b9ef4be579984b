package canal

import (
	"context"
	"maps"
	"time"

	"sluice/canal/binlog"
)

// freshness is how long a measured lag holds. An index that is level hears of it more often than that.
const freshness = 2 * binlog.HeartbeatPeriod

func (ix *index) status() Status {
	ix.mu.Lock()
	generations, paused, fault, lastVerify, totals := ix.generations(), ix.wishes.paused, ix.fault, ix.lastVerify, ix.totals
	ready := ix.live != nil
	totals.Rows = maps.Clone(totals.Rows)
	ix.mu.Unlock()

	status := Status{State: Snapshot}
	if len(generations) > 0 {
		status = generations[0].status(ready, paused)
	}
	if len(generations) > 1 {
		next := generations[1].status(false, paused)
		status.Next = &next
	}
	if fault != nil && status.Error == "" {
		status.State, status.Error = stateOf(fault), fault.Error()
	}
	totals.Queries = ix.queries.Load()
	status.LastVerify, status.Totals = lastVerify, totals
	return status
}

func (g *generation) status(live, paused bool) Status {
	view := g.view()
	at := view.committed.Position
	status := Status{
		State: Streaming, Ready: live, Documents: view.documents, LagSeconds: view.lag.Seconds(),
		Position: at.String(), GTIDs: at.GTIDs.String(), Generation: g.number,
		Rejected: g.rejections.count(), NewColumns: view.newColumns,
	}
	if since := time.Since(view.level); since > freshness {
		status.LagSeconds = since.Seconds()
	}
	if g.ix.embedded && view.sink != nil {
		status.Documents, _ = view.sink.Count(context.Background()) // it fails only if it has just been closed
	}
	if owed := view.committed.Repair; owed != nil {
		status.State, status.Progress = Reconciling, &Progress{Cause: owed.Cause, Rows: owed.Rows, EstimatedRows: max(owed.Estimate, owed.Rows)}
		if len(owed.Tables) > 0 {
			status.Progress.Table = owed.Tables[0].String()
		}
	}
	switch {
	case paused:
		status.State = Paused
	case view.fault != nil:
		status.State, status.Error = stateOf(view.fault), view.fault.Error()
	case !live:
		status.State = Snapshot
	}
	return status
}
