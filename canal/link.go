package canal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/canal/binlog"
	"sluice/canal/position"
	"sluice/canal/source"
)

// link is the stream's connection to one server, from when it is made until anything on it breaks.
type link struct {
	*source.Server
	binlog binlog.Source
	// broken ends, with the reason, when the link does.
	broken context.Context // it is the link's lifetime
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
		s.link, s.feeds, s.front = nil, nil, position.Coordinates{}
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
