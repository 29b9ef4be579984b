package server

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func expectLoad(t *testing.T, l *limiter, running, waiting int) {
	t.Helper()
	synctest.Wait()
	if r, w := l.load(); r != running || w != waiting {
		t.Fatalf("%d run and %d wait, want %d and %d", r, w, running, waiting)
	}
}

func TestASearchWaitsForItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(1)
		var first, second turn
		if err := first.begin(t.Context(), l); err != nil {
			t.Fatal(err)
		}
		began := make(chan error, 1)
		go func() { began <- second.begin(t.Context(), l) }()
		expectLoad(t, l, 1, 1)

		first.pause()
		if err := <-began; err != nil {
			t.Fatal(err)
		}
		first.end()
		expectLoad(t, l, 1, 0)
		second.end()
		expectLoad(t, l, 0, 0)
	})
}

func TestWhatCannotBeServedSoonIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(1)
		var running turn
		if err := running.begin(t.Context(), l); err != nil {
			t.Fatal(err)
		}
		started := time.Now()
		refusedAfter := make(chan time.Duration)
		for range maxWaitingSearches + 1 {
			go func() {
				var waiting turn
				err := waiting.begin(t.Context(), l)
				waiting.end()
				if statusOf(err) != http.StatusTooManyRequests {
					t.Errorf("got %v", err)
				}
				refusedAfter <- time.Since(started)
			}()
		}
		counts := map[time.Duration]int{}
		for range maxWaitingSearches + 1 {
			counts[<-refusedAfter]++
		}
		if counts[0] != 1 || counts[queueTimeout] != maxWaitingSearches {
			t.Errorf("refusals by their delay: %v", counts)
		}
		expectLoad(t, l, 1, 0)
	})
}
