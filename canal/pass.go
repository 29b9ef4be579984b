package canal

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"sluice/canal/position"
	"sluice/canal/source"
	"sluice/mapping"
)

const (
	// A pass starts with small chunks, and sizes later ones to hold about chunkBytes of documents.
	firstChunkRows = 256
	mostChunkRows  = 20_000
	chunkBytes     = 4 << 20
	// idsPerSweep is how many of the index's ids one chunk of a sweep looks at.
	idsPerSweep = 4000
	// mostSeen bounds the ids that a pass remembers. The sweep reads the rows of all others again.
	mostSeen = 8 << 20
)

// chunk is what MySQL gave, in one view, for a range of keys or a list of ids.
type chunk struct {
	// watch has recorded the stream's doings since before the view was opened.
	watch    *watch
	outcomes []mapping.Outcome
	// unread holds the ids that did not fit.
	unread []string
	// byID reports that every root was asked.
	byID bool
	// end is a place in the binlog that the view was not past. Only a verify asks for it.
	end position.Coordinates
	// progress is the pass once this chunk and all before it have been applied.
	progress repair
	read     chan struct{}
}

// pass reads chunks in parallel, and hands them on in order.
type pass struct {
	*applier
	// progress is that of the last chunk that was handed on.
	progress  *repair
	needsEnds bool
	chunkRows atomic.Int64
	// seen holds a hash of each id that the tables gave.
	seen []uint64
}

func newPass(a *applier, progress *repair) *pass {
	p := &pass{applier: a, progress: progress}
	p.chunkRows.Store(firstChunkRows)
	return p
}

// chunkReader fills in a chunk.
type chunkReader func(context.Context, *chunk) error

// planner submits a phase's chunks, each with the place that the pass is at after it.
type planner func(ctx context.Context, at repair, submit func(repair, chunkReader) error) error

func (p *pass) run(ctx context.Context, handle func(context.Context, *chunk) error) error {
	if err := p.phase(ctx, p.planTables, handle); err != nil || !p.progress.Sweeps {
		return err
	}
	slices.Sort(p.seen)
	return p.phase(ctx, p.planSweep, handle)
}

func (p *pass) phase(ctx context.Context, plan planner, handle func(context.Context, *chunk) error) error {
	group, ctx := errgroup.WithContext(ctx)
	tokens, ordered, start := p.ix.stream.chunks, make(chan *chunk, chunksInFlight), *p.progress
	group.Go(func() error {
		defer close(ordered)
		return plan(ctx, start, func(at repair, read chunkReader) error {
			select {
			case tokens <- struct{}{}:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			c := &chunk{watch: p.journal.watch(), progress: at, read: make(chan struct{})}
			group.Go(func() error {
				err := p.fill(ctx, c, read)
				if err == nil {
					close(c.read)
				}
				return err
			})
			ordered <- c // there is a place for each token
			return nil
		})
	})
	group.Go(func() (err error) {
		for c := range ordered {
			if err == nil {
				if err = p.handOn(ctx, c, handle); err != nil {
					failure := err
					group.Go(func() error { return failure }) // ends the planner, while this goroutine frees the tokens
				}
			}
			p.journal.release(c.watch)
			<-tokens
		}
		return err
	})
	return group.Wait()
}

func (p *pass) handOn(ctx context.Context, c *chunk, handle func(context.Context, *chunk) error) error {
	select {
	case <-c.read:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.progress.Rows, c.progress.Hidden = p.progress.Rows, p.progress.Hidden
	if !c.byID {
		c.progress.Rows += int64(len(c.outcomes) + len(c.unread))
		for i := range c.outcomes {
			if c.outcomes[i].Reason == mapping.TombstoneReason {
				c.progress.Hidden++
			}
			if c.progress.Sweeps && len(p.seen) < mostSeen {
				p.seen = append(p.seen, xxhash.Sum64String(c.outcomes[i].ID))
			}
		}
	}
	err := handle(ctx, c)
	if err == nil {
		*p.progress = c.progress
	}
	return err
}

// fill passes the barrier for all that the stream had applied when the watch began, and reads.
func (p *pass) fill(ctx context.Context, c *chunk, read chunkReader) error {
	err := source.Poll(ctx, func() (bool, error) { return p.visible(ctx, &c.watch.ticket) })
	if err == nil {
		err = read(ctx, c)
	}
	if err == nil && p.needsEnds {
		c.end, err = p.link.End(ctx)
	}
	return err
}

func (p *pass) planTables(ctx context.Context, at repair, submit func(repair, chunkReader) error) error {
	for len(at.Tables) > 0 {
		// Several sources may name one table.
		roots := slices.DeleteFunc(slices.Clone(p.plan.Roots), func(r *mapping.Root) bool { return r.Relation.Table.Name != at.Tables[0] })
		rows, err := p.reader.NextRange(ctx, roots[at.Root], at.After, int(p.chunkRows.Load()))
		if err != nil {
			return err
		}
		if at.After = rows.Through; at.After == nil {
			if at.Root++; at.Root == len(roots) {
				at.Tables, at.Root = at.Tables[1:], 0
			}
		}
		if err := submit(at, p.rangeReader(rows)); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) rangeReader(rows source.Range) chunkReader {
	asked := p.chunkRows.Load()
	return func(ctx context.Context, c *chunk) (err error) {
		c.outcomes, err = p.reader.Range(ctx, rows)
		next := min(8*asked, mostChunkRows)
		if errors.Is(err, source.ErrTooMuch) || errors.Is(err, source.ErrBadRow) {
			c.outcomes, next = nil, asked/4
			c.unread, err = p.reader.RangeIDs(ctx, rows)
		}
		size := 1
		for i := range c.outcomes {
			size += c.outcomes[i].Size()
		}
		if rows.Through != nil {
			p.chunkRows.Store(max(1, min(next, asked*chunkBytes/int64(size))))
		}
		p.countRows(rows.Root.Relation.Table.Name, func(counts *RowCounts) { counts.Read += int64(len(c.outcomes) + len(c.unread)) })
		return err
	}
}

// planSweep only nominates ids. A document goes when MySQL, asked for that id, gives none.
func (p *pass) planSweep(ctx context.Context, at repair, submit func(repair, chunkReader) error) error {
	inScope := map[mapping.TableName]bool{}
	for _, name := range at.Scope {
		inScope[name] = true
	}
	for {
		var ids []string
		err := p.persist(ctx, func() (err error) {
			ids, err = p.sink.Scan(ctx, at.SweptTo, idsPerSweep)
			return err
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		at.SweptTo = ids[len(ids)-1]
		ids = slices.DeleteFunc(ids, func(id string) bool {
			_, seen := slices.BinarySearch(p.seen, xxhash.Sum64String(id))
			return seen || p.isOthers(id, inScope)
		})
		if len(ids) > 0 {
			if err := submit(at, p.idReader(ids)); err != nil {
				return err
			}
		}
	}
}

// isOthers reports that the id is that of a table which the pass leaves alone.
func (p *pass) isOthers(id string, inScope map[mapping.TableName]bool) (others bool) {
	for _, root := range p.plan.Roots {
		if _, ok := root.ID.Parse(id); ok {
			if others = !inScope[root.Relation.Table.Name]; !others {
				return false
			}
		}
	}
	return others
}

func (p *pass) idReader(ids []string) chunkReader {
	return func(ctx context.Context, c *chunk) (err error) {
		c.outcomes, err = p.reader.Documents(ctx, ids)
		c.unread, c.byID = ids[len(c.outcomes):], true
		return err
	}
}
