package canal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"sluice/canal/binlog"
	"sluice/canal/source"
	"sluice/mapping"
)

// chunksInFlight bounds the chunks that the indexes of one destination have read and not yet applied.
const chunksInFlight = 3

// link is the stream's connection to one server, from when it is made until anything on it breaks.
type link struct {
	*source.Server
	binlog binlog.Source
	// broken ends, with the reason, when the link does.
	broken context.Context //nolint:containedctx // it is the link's lifetime
	end    context.CancelCauseFunc
}

func connect(ctx context.Context, config source.Config, serverID uint32) (*link, error) {
	server, err := source.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	l := &link{Server: server, binlog: binlog.Source{
		Network: server.Network(), Address: server.Address, User: config.User, Password: config.Password, TLS: server.TLS,
		ServerID: serverID, MariaDB: server.MariaDB, Identity: server.Identity, IdentityQuery: server.IdentityQuery(),
	}}
	l.broken, l.end = context.WithCancelCause(context.WithoutCancel(ctx))
	return l, nil
}

func (l *link) close(cause error) {
	l.end(cause)
	_ = l.Close() // the connections are of no more use, however they end
}

// explain gives an error of the binlog connection its kind and its fix.
func (l *link) explain(err error) error {
	switch {
	case errors.Is(err, binlog.ErrDenied):
		return l.MissingGrant("REPLICATION SLAVE ON *.*")
	case err == nil, errors.Is(err, context.Canceled), errors.Is(err, binlog.ErrGone), errors.Is(err, source.ErrUnreachable):
		return err
	default:
		return fmt.Errorf("%w: the binlog connection to %s broke: %w", source.ErrUnreachable, l.Address, err)
	}
}

// stream reads the binlog once for all generations that share a destination.
type stream struct {
	config   source.Config
	serverID uint32
	task     *task
	// chunks holds a token for each chunk in flight.
	chunks chan struct{}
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
}

func newStream(config source.Config, serverID uint32) *stream {
	return &stream{
		config: config, serverID: serverID, changed: newBell(), interrupt: func() {},
		chunks: make(chan struct{}, chunksInFlight), dialing: make(chan struct{}, 1),
	}
}

// use runs work on the stream's link, with a context that ends if the link breaks.
func (s *stream) use(ctx context.Context, work func(context.Context, *link) error) error {
	l, err := s.connected(ctx)
	if err != nil {
		return err
	}
	bound, release := alongside(ctx, l.broken)
	defer release()
	err = work(bound, l)
	switch {
	case err != nil && ctx.Err() == nil && l.broken.Err() != nil:
		return context.Cause(l.broken)
	case errors.Is(err, source.ErrUnreachable) && ctx.Err() == nil:
		s.drop(l, err)
	}
	return err
}

func (s *stream) connected(ctx context.Context) (*link, error) {
	select {
	case s.dialing <- struct{}{}:
		defer func() { <-s.dialing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if l := s.current(); l != nil {
		return l, nil
	}
	if time.Since(s.refusedAt) < shortestPause { // those who queued behind an attempt share its outcome
		return nil, s.refusal
	}
	l, err := connect(ctx, s.config, s.serverID)
	if err != nil && ctx.Err() == nil {
		s.refusal, s.refusedAt = err, time.Now()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.link = l
	return l, err
}

func (s *stream) current() *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link
}

// drop ends a link, and with it everything that uses it.
func (s *stream) drop(l *link, cause error) {
	s.mu.Lock()
	if s.link == l {
		s.link, s.feeds = nil, nil
		s.interrupt()
	}
	s.mu.Unlock()
	l.close(cause)
}

func (s *stream) disconnect() {
	if l := s.current(); l != nil {
		s.drop(l, context.Canceled)
	}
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

// notePiece says whether the dump is within a large transaction, and carries out a restart that has waited.
func (s *stream) notePiece(piece bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.withinLarge = piece; !piece && len(s.changed) > 0 {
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
			s.notePiece(t.Kind == binlog.Piece)
			return nil
		},
	})
	if ctx.Err() == nil {
		s.drop(l, l.explain(err))
	}
}
