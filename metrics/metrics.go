// Package metrics holds sluice's Prometheus collectors. It knows nothing of what it measures: events
// are reported to it, and the state of the indexes is fetched at each scrape.
package metrics

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics records the events that a scrape cannot read off the present state.
type Metrics struct {
	searchable *prometheus.HistogramVec
	requests   *prometheus.HistogramVec
	reloaded   prometheus.Gauge
}

// Sources are asked at each scrape.
type Sources struct {
	Indexes func() []Index
	// Searches returns how many searches are running, and how many are waiting.
	Searches func() (running, waiting int)
}

// New registers every collector.
func New(registry prometheus.Registerer, version string, sources Sources) *Metrics {
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		indexCollector(sources.Indexes),
	)
	with := promauto.With(registry)
	with.NewGauge(prometheus.GaugeOpts{
		Name: "sluice_build_info", Help: "Always 1, with the version as a label.",
		ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "sluice_searches_running", Help: "Searches that are being worked on.",
	}, func() float64 { running, _ := sources.Searches(); return float64(running) })
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "sluice_searches_waiting", Help: "Searches that wait for their turn, or for wait_for.",
	}, func() float64 { _, waiting := sources.Searches(); return float64(waiting) })

	m := &Metrics{
		searchable: with.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "sluice_commit_to_searchable_seconds",
			Help:    "Time from a commit in MySQL until searches see it.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60, 600},
		}, []string{"index"}),
		requests: with.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "sluice_http_request_duration_seconds",
			Help:    "Time taken to answer a request.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 2.5, 10},
		}, []string{"route", "code"}),
		reloaded: with.NewGauge(prometheus.GaugeOpts{
			Name: "sluice_config_last_reload_successful", Help: "0 if the last reload was refused, else 1.",
		}),
	}
	m.Reloaded(true)
	return m
}

// Searchable records how long a commit took to reach an index's searches.
func (m *Metrics) Searchable(index string, sinceCommit time.Duration) {
	m.searchable.WithLabelValues(index).Observe(sinceCommit.Seconds())
}

// Forget removes the series of an index that is no longer configured.
func (m *Metrics) Forget(index string) { m.searchable.DeleteLabelValues(index) }

// Reloaded records the outcome of a reload.
func (m *Metrics) Reloaded(successful bool) { m.reloaded.Set(number(successful)) }

// Route times the requests of one route. Its series appear with the first request.
type Route struct {
	name     string
	requests *prometheus.HistogramVec
	// ok spares the usual request a look-up by labels.
	ok atomic.Pointer[prometheus.Observer]
}

// Route returns the timer of a route. The name must come from a fixed set, never from a request.
func (m *Metrics) Route(name string) *Route { return &Route{name: name, requests: m.requests} }

// Observe records one request.
func (r *Route) Observe(status int, took time.Duration) {
	const statusOK = 200
	observer := r.ok.Load()
	if status != statusOK || observer == nil {
		observer = new(r.requests.WithLabelValues(r.name, strconv.Itoa(status)))
		if status == statusOK {
			r.ok.Store(observer)
		}
	}
	(*observer).Observe(took.Seconds())
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
