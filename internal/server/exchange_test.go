package server

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/canal"
	"sluice/internal/config"
)

// slowClient reads a megabyte in ten seconds.
type slowClient struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (c *slowClient) SetWriteDeadline(deadline time.Time) error {
	c.deadline = deadline
	return nil
}

func (c *slowClient) Write(p []byte) (int, error) {
	if time.Sleep(time.Duration(len(p)) * 10 * time.Microsecond); time.Now().After(c.deadline) {
		return 0, os.ErrDeadlineExceeded
	}
	return c.ResponseRecorder.Write(p)
}

func TestSlowClientGetsALargeReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, reply := &slowClient{ResponseRecorder: httptest.NewRecorder()}, bytes.Repeat([]byte("0123456789"), 1e6)
		x := &exchange{ResponseWriter: client}
		if n, err := x.Write(reply); err != nil || n != len(reply) || !bytes.Equal(client.Body.Bytes(), reply) {
			t.Errorf("wrote %d of %d bytes: %v", n, len(reply), err)
		}
	})
}

func TestHangingUpIsNotCountedAsAFailure(t *testing.T) {
	s := newDeniedServer(t)
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	s.ServeHTTP(httptest.NewRecorder(), newRequest("GET", "/items/_search?wait_for=now", "Authorization: Bearer read").WithContext(ctx))
	s.Configure(config.HTTP{MaxSearches: 1}, nil)
	scrape := httptest.NewRecorder()
	s.ServeHTTP(scrape, newRequest("GET", "http://localhost/metrics"))
	if body := scrape.Body.String(); !strings.Contains(body, `_count{code="499",route="es_search"} 1`) || strings.Contains(body, `code="5`) {
		t.Error(body)
	}
}

// BenchmarkExchange times all that the server adds to a search.
func BenchmarkExchange(b *testing.B) {
	for name, keys := range map[string][]config.Key{"open": nil, "keys": {{Secret: "one"}, {Secret: "two"}}} {
		b.Run(name, func(b *testing.B) {
			s := New(Options{Syncer: canal.New(canal.Options{Logger: slog.Default()}), Daemon: struct{ Daemon }{}})
			defer s.Close()
			s.Configure(config.HTTP{Keys: keys, MaxSearches: 1}, nil)
			served := 0
			s.routes.solr["select"].handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served++ })
			r, w := newRequest("GET", "http://127.0.0.1:8983/solr/items/select?q=a", "Authorization: Bearer two"), httptest.NewRecorder()
			b.ReportAllocs()
			for b.Loop() {
				s.ServeHTTP(w, r)
			}
			if served != b.N {
				b.Fatalf("%d of %d requests were served: %s", served, b.N, w.Body)
			}
		})
	}
}
