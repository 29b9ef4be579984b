package source

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// The server frees the locks of a silent session after lockLeaseSeconds. A holder that hears
	// nothing for lockDoubt gives up well before that.
	lockLeaseSeconds = 10
	lockDoubt        = 4 * time.Second
	// lockPeriod is how often a holder shows that it is alive, and a rival asks again.
	lockPeriod = 500 * time.Millisecond
)

// lockSession is the one connection that holds all of a process's named locks. With one for each,
// many indexes would leave the pool none to read with.
type lockSession struct {
	mu    sync.Mutex // held across statements
	conn  *sql.Conn
	users int
}

// WithLock runs work while this process holds a named lock of the server, and cancels it if the lock
// may be lost. It calls waiting each time that it finds the lock taken.
func (s *Server) WithLock(ctx context.Context, name string, waiting func(), work func(context.Context) error) error {
	defer s.locks.leave()
	if err := s.locks.join(ctx, s.db); err != nil {
		return s.explain(ctx, err)
	}
	lock := fmt.Sprintf("'sluice-%x'", xxhash.Sum64String(name))
	// A session may take its own lock again, so it is asked first whether anyone has it.
	take := fmt.Sprintf("IF(IS_FREE_LOCK(%s), GET_LOCK(%[1]s, 0), 0)", lock)
	if err := s.askUntil(ctx, take, true, waiting); err != nil {
		return err
	}
	defer func() { _, _ = s.locks.ask(ctx, "RELEASE_LOCK("+lock+")") }() // a session that fails has lost it anyway

	ctx, cancel := context.WithCancelCause(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() {
		err := s.askUntil(ctx, "IS_USED_LOCK("+lock+") = CONNECTION_ID()", false, func() {})
		cancel(cmp.Or(err, errLockLost))
	})
	defer keeper.Wait()
	defer cancel(nil)
	return work(ctx)
}

var errLockLost = fmt.Errorf("%w: the lock that lets this sluice write is gone", ErrUnreachable)

// askUntil returns once a condition has the wanted answer.
func (s *Server) askUntil(ctx context.Context, condition string, wanted bool, otherwise func()) error {
	for {
		if answer, err := s.locks.ask(ctx, condition); err != nil || answer == wanted {
			return s.explain(ctx, err)
		}
		otherwise()
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(lockPeriod):
		}
	}
}

// join counts a user, even if it fails.
func (l *lockSession) join(ctx context.Context, db *sql.DB) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.users++; l.conn != nil {
		return nil
	}
	if l.conn, err = db.Conn(ctx); err != nil {
		return err
	}
	if _, err = l.conn.ExecContext(ctx, fmt.Sprint("SET wait_timeout = ", lockLeaseSeconds)); err != nil {
		l.end()
	}
	return err
}

func (l *lockSession) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.users--; l.users == 0 && l.conn != nil {
		l.end()
	}
}

// end keeps the session, with its short timeout, out of the pool.
func (l *lockSession) end() {
	_ = l.conn.Raw(func(any) error { return driver.ErrBadConn })
	l.conn = nil
}

// ask outlasts ctx, since a cancelled statement would end the session and cost the others their locks.
func (l *lockSession) ask(ctx context.Context, condition string) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockDoubt)
	defer cancel()
	var answer sql.NullBool
	err := l.conn.QueryRowContext(ctx, "SELECT "+condition).Scan(&answer)
	return answer.Bool, err
}
