package source

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// The server frees the lock of a silent holder after lockLeaseSeconds. A holder that hears
	// nothing for lockDoubt gives up well before that.
	lockLeaseSeconds = 10
	lockDoubt        = 4 * time.Second
)

// WithLock runs work while this process holds a named lock of the server, and cancels it if the lock
// may be lost. It calls waiting each time that it finds the lock taken.
func (s *Server) WithLock(ctx context.Context, name string, waiting func(), work func(context.Context) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return s.explain(ctx, err)
	}
	// Ending the session, rather than returning it to the pool, frees the lock.
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()

	if _, err := conn.ExecContext(ctx, fmt.Sprint("SET wait_timeout = ", lockLeaseSeconds)); err != nil {
		return s.explain(ctx, err)
	}
	lock := fmt.Sprintf("SELECT GET_LOCK('sluice-%x', 1)", xxhash.Sum64String(name))
	for {
		var held sql.NullBool
		if err := conn.QueryRowContext(ctx, lock).Scan(&held); err != nil {
			return s.explain(ctx, err)
		}
		if held.Bool {
			break
		}
		waiting()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() { cancel(s.keepAlive(ctx, conn)) })
	defer keeper.Wait()
	defer cancel(nil)
	return work(ctx)
}

// keepAlive leaves the session open when ctx ends, so that work holds the lock while it winds up.
func (s *Server) keepAlive(ctx context.Context, conn *sql.Conn) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		pingCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockDoubt)
		err := conn.PingContext(pingCtx)
		cancel()
		if err != nil {
			return s.explain(ctx, err)
		}
	}
}
