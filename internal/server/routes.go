package server

import (
	"cmp"
	"net/http"
	"net/http/pprof"
	"strings"

	"sluice/internal/config"
	"sluice/internal/ui"
	"sluice/metrics"
	"sluice/search/esapi"
	"sluice/search/solrapi"
)

// route is a kind of request. Its name in the metrics comes from the tables below, never from a URL.
type route struct {
	handler http.Handler
	timer   *metrics.Route
	// refuse writes an error in the shape that the route's clients expect.
	refuse func(http.ResponseWriter, error)
	// public routes show no data and change nothing, so anyone may call them.
	public bool
	// limiter picks where a search takes its turn. It is nil for other routes.
	limiter func(*settings) *limiter
}

// routes picks a request's route. http.ServeMux would clean the path, and ids may hold "//" or "..".
type routes struct {
	exact           map[string]*route
	admin, ui, home *route
	// solr is keyed by the handler's name, and elastic by the endpoint's. "" holds all others.
	solr, elastic map[string]*route
	close         func()
}

// shardHandler is what one node calls on another for a search with `shards`.
const shardHandler = "sluice-shard"

var (
	solrHandlers     = []string{"select", "query", "get", "export", "dataimport", "suggest", "terms", "schema", "analysis", "admin", shardHandler}
	elasticEndpoints = []string{"_doc", "_source", "_mget", "_search", "_msearch", "_count", "_mapping", "_analyze"}
)

func (s *Server) newRoutes(scrape, page http.Handler) *routes {
	guarded := func(name string, handler http.Handler) *route {
		return &route{handler: handler, timer: s.metrics.Route(name), refuse: writeError}
	}
	public := func(name string, handler http.Handler) *route {
		return &route{handler: handler, timer: s.metrics.Route(name), public: true}
	}
	dialect := func(prefix string, names []string, handler http.Handler, refuse func(http.ResponseWriter, error)) map[string]*route {
		byName := map[string]*route{}
		for _, name := range append([]string{""}, names...) {
			timer := s.metrics.Route(prefix + cmp.Or(strings.TrimPrefix(strings.TrimPrefix(name, "sluice-"), "_"), "other"))
			byName[name] = &route{handler: handler, timer: timer, refuse: refuse, limiter: func(s *settings) *limiter { return s.searches }}
		}
		return byName
	}
	elastic := esapi.New(catalog{s.Syncer})
	solr := solrapi.New(solrapi.Options{Catalog: catalog{s.Syncer}, Importer: s.imports, Logger: s.Logger})
	home := public("ui", http.HandlerFunc(redirectToPage))
	t := &routes{
		exact: map[string]*route{
			"/healthz":             public("health", readOnly(http.HandlerFunc(serveHealth))),
			"/readyz":              public("health", readOnly(http.HandlerFunc(s.serveReadiness))),
			"/metrics":             guarded("metrics", readOnly(forAllIndexes(config.Read, scrape))),
			adminPrefix + "status": guarded("status", readOnly(http.HandlerFunc(s.serveStatus))),
			"/ui":                  home,
		},
		admin:   guarded("admin", s.adminHandler()),
		ui:      public("ui", readOnly(page)),
		home:    home,
		solr:    dialect("solr_", solrHandlers, solr, writeError),
		elastic: dialect("es_", elasticEndpoints, elastic, writeElasticError),
		close:   elastic.Close,
	}
	for name, profile := range map[string]http.Handler{
		"profile": http.HandlerFunc(pprof.Profile), "heap": pprof.Handler("heap"), "goroutine": pprof.Handler("goroutine"),
	} {
		t.exact[adminPrefix+"pprof/"+name] = guarded("admin", readOnly(forAllIndexes(config.Admin, profile)))
	}
	t.solr[shardHandler].limiter = func(s *settings) *limiter { return s.shardSearches }
	return t
}

func writeElasticError(w http.ResponseWriter, err error) {
	esapi.WriteError(w, statusOf(err), err.Error())
}

func (t *routes) match(r *http.Request) *route {
	path := r.URL.Path
	if rest, ok := strings.CutPrefix(path, "/solr/"); ok {
		_, handler := firstTwo(rest)
		return lookUp(t.solr, handler)
	}
	switch route := t.exact[path]; {
	case route != nil:
		return route
	case strings.HasPrefix(path, adminPrefix):
		return t.admin
	case strings.HasPrefix(path, ui.Prefix):
		return t.ui
	case path == "/" && wantsHTML(r):
		return t.home
	}
	first, second := firstTwo(strings.TrimPrefix(path, "/"))
	if strings.HasPrefix(first, "_") && first != "_all" {
		return lookUp(t.elastic, first)
	}
	return lookUp(t.elastic, second)
}

func firstTwo(path string) (first, second string) {
	first, path, _ = strings.Cut(path, "/")
	second, _, _ = strings.Cut(path, "/")
	return first, second
}

func lookUp(byName map[string]*route, name string) *route {
	if route := byName[name]; route != nil {
		return route
	}
	return byName[""]
}

// redirectToPage gives a relative location, which also holds behind a proxy that adds a prefix.
func redirectToPage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "."+ui.Prefix)
	w.WriteHeader(http.StatusFound)
}

func readOnly(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			writeError(w, Refusef(http.StatusMethodNotAllowed, "%s takes GET", r.URL.Path))
			return
		}
		next.ServeHTTP(w, r)
	}
}

// forAllIndexes guards a route that tells of every index.
func forAllIndexes(role config.Role, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := exchangeOf(r.Context()).grant.allow(role, allIndexes); err != nil {
			writeError(w, err)
			return
		}
		next.ServeHTTP(w, r)
	}
}
