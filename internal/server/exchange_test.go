package server

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"sluice/canal"
	"sluice/internal/config"
)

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
