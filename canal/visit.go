package canal

import (
	"context"
	"errors"
	"fmt"

	"sluice/canal/source"
)

// visit runs work beside the live generation's applier, and again beside the next one each time it is interrupted.
func (ix *index) visit(ctx context.Context, work func(context.Context, *applier) error) error {
	for retry := new(backoff); ; {
		var host *applier
		var refusal error
		err := ix.await(ctx, func() bool {
			if refusal = ix.refusal(); refusal != nil {
				return true
			}
			if host = ix.live.applier; host != nil {
				host.guests.Add(1)
			}
			return host != nil
		})
		if err = errors.Join(err, refusal); err != nil {
			return err
		}
		bound, release := alongside(ctx, host.life)
		err = work(bound, host)
		interrupted := errors.Is(err, errInterrupted) || host.life.Err() != nil || stateOf(err) == Retrying
		release()
		host.guests.Done()
		if err == nil || !interrupted {
			return err
		}
		if err := retry.wait(ctx); err != nil {
			return err
		}
	}
}

// refusal says why the live generation will have no applier until someone acts. The caller holds the lock.
func (ix *index) refusal() error {
	switch {
	case ix.live == nil && ix.fault != nil:
		return fmt.Errorf("%w: %w", ErrConflict, ix.fault)
	case ix.live == nil:
		return fmt.Errorf("%w: the first snapshot is not complete; wait for it", ErrConflict)
	case ix.wishes.paused:
		return fmt.Errorf("%w: the index is paused; resume it", ErrConflict)
	case ix.live.applier == nil && ix.live.fault != nil && stateOf(ix.live.fault) == Stopped:
		return fmt.Errorf("%w: the index is stopped: %w", ErrConflict, ix.live.fault)
	default:
		return nil
	}
}

// awaitFlush returns once the applier has been seen with no work left, so that all it had has been written.
func (a *applier) awaitFlush(ctx context.Context) error {
	return source.Poll(ctx, func() (idle bool, err error) {
		flushed := make(chan bool, 1)
		err = a.do(ctx, func(context.Context) error {
			flushed <- a.work.count() == 0 && len(a.work.outcomes) == 0
			return nil
		})
		return err == nil && <-flushed, err
	})
}
