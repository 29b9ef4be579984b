package canal

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sluice/canal/binlog"
	"sluice/canal/position"
	"sluice/canal/source"
	"sluice/mapping"
)

const (
	// chunksInFlight bounds the chunks that the indexes of one destination have read and not yet applied.
	chunksInFlight = 3
	// farBehind is how much binlog takes too long to read again for the other feeds to wait.
	farBehind = 16 << 20
)

var errCaughtUp = errors.New("the feed has caught up")

// stream reads the binlog once for all generations that share a destination.
type stream struct {
	config   source.Config
	serverID uint32
	task     *task
	// chunks holds a token for each chunk in flight.
	chunks chan struct{}
	// aside holds a token while a feed catches up on a connection of its own.
	aside chan struct{}
	// dialing holds a token while a link is looked for. It guards refusal and refusedAt.
	dialing   chan struct{}
	refusal   error
	refusedAt time.Time

	changed bell
	mu      sync.Mutex // guards what follows
	link    *link
	feeds   []*feed
	// interrupt ends the dump that is under way. While it is within a large transaction, which a steady
	// series of restarts would keep from ever ending, a restart waits for the edge.
	interrupt   context.CancelFunc
	withinLarge bool
	// front is how far the feeds have come, once they have been level with the server on this link.
	front position.Coordinates
}

func newStream(config source.Config, serverID uint32) *stream {
	return &stream{
		config: config, serverID: serverID, changed: newBell(), interrupt: func() {},
		chunks: make(chan struct{}, chunksInFlight), aside: make(chan struct{}, 1), dialing: make(chan struct{}, 1),
	}
}

// fill keeps a feed filled until ctx ends.
func (s *stream) fill(ctx context.Context, l *link, f *feed) error {
	if err := s.catchUpAside(ctx, l, f); err != nil {
		return err
	}
	defer s.subscribe(l, f)()
	<-ctx.Done()
	return nil
}

// catchUpAside keeps a feed that was paused or stopped from taking the others back with it.
func (s *stream) catchUpAside(ctx context.Context, l *link, f *feed) error {
	if !s.isFarAhead(f.delivered.Coordinates) {
		return nil
	}
	select {
	case s.aside <- struct{}{}:
		defer func() { <-s.aside }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err := l.binlog.Aside().Follow(ctx, f.delivered, binlog.Follower{
		Name: l.Name, Durable: l.Durable, Wants: f.wants,
		Handle: func(t *binlog.Transaction) error {
			if err := f.push(ctx, t); err != nil || t.Kind == binlog.Piece || s.isFarAhead(f.delivered.Coordinates) {
				return err
			}
			return errCaughtUp
		},
	})
	if errors.Is(err, errCaughtUp) {
		return nil
	}
	return l.explain(err)
}

func (s *stream) isFarAhead(of position.Coordinates) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.feeds) > 0 && of.Before(s.front) && (of.File != s.front.File || s.front.Offset-of.Offset > farBehind)
}

// subscribe restarts the dump, which may be past the feed's position and keeps no rows of its tables.
// So does unsubscribe, since the other feeds may be far ahead of that one.
func (s *stream) subscribe(l *link, f *feed) (unsubscribe func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == l {
		s.setFeeds(append(slices.Clip(s.feeds), f))
	}
	return func() {
		close(f.closed)
		s.mu.Lock()
		defer s.mu.Unlock()
		if i := slices.Index(s.feeds, f); i >= 0 {
			s.setFeeds(slices.Delete(slices.Clone(s.feeds), i, i+1))
		}
	}
}

// setFeeds is called with the lock held.
func (s *stream) setFeeds(feeds []*feed) {
	if s.feeds = feeds; !s.withinLarge || len(feeds) == 0 {
		s.interrupt()
	}
	s.changed.ring()
}

// passed notes how far the dump has come, and carries out a restart that has waited.
func (s *stream) passed(l *link, t *binlog.Transaction) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.withinLarge = t.Kind == binlog.Piece; s.withinLarge || s.link != l {
		return
	}
	level := s.front.File != "" || t.Kind == binlog.Heartbeat || time.Since(t.Committed) < 2*freshness
	if level && s.front.Before(t.End.Coordinates) {
		s.front = t.End.Coordinates
	}
	if len(s.changed) > 0 {
		s.interrupt()
	}
}

func (s *stream) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
			s.dump(ctx)
		}
	}
}

// dump reads from the earliest of the feeds' positions until it is interrupted or the link breaks.
func (s *stream) dump(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.mu.Lock()
	l, feeds := s.link, s.feeds
	s.interrupt, s.withinLarge = cancel, false
	select {
	case <-s.changed: // this dump serves it
	default:
	}
	s.mu.Unlock()
	if len(feeds) == 0 {
		return
	}
	from := feeds[0].delivered
	for _, f := range feeds {
		if f.delivered.Before(from.Coordinates) {
			from = f.delivered
		}
	}
	err := l.binlog.Follow(ctx, from, binlog.Follower{
		Name: l.Name, Durable: l.Durable,
		Wants: func(name mapping.TableName) bool {
			return slices.ContainsFunc(feeds, func(f *feed) bool { return f.wants(name) })
		},
		Handle: func(t *binlog.Transaction) error {
			for _, f := range feeds {
				if err := f.push(ctx, t); err != nil {
					return err
				}
			}
			s.passed(l, t)
			return nil
		},
	})
	if ctx.Err() == nil {
		s.drop(l, l.explain(err))
	}
}
