package metrics_test

import (
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"sluice/metrics"
)

func register(indexes *[]metrics.Index) (*metrics.Metrics, *prometheus.Registry) {
	registry := prometheus.NewPedanticRegistry()
	return metrics.New(registry, "1.2.3", metrics.Sources{
		Indexes:  func() []metrics.Index { return *indexes },
		Searches: func() (int, int) { return 2, 5 },
	}), registry
}

func items() []metrics.Index {
	return []metrics.Index{{
		Name: "items", States: map[string]bool{"streaming": true, "paused": false}, LagSeconds: 1.5,
		Rows:       []metrics.RowCount{{Table: "shop.item", Operation: "insert", Rows: 7}},
		LastVerify: time.Unix(1700000000, 0),
	}}
}

func TestNamesFollowTheConventions(t *testing.T) {
	m, registry := register(new(items()))
	m.Searchable("items", time.Millisecond)
	m.Route("solr_select").Observe(200, time.Millisecond)
	if problems, err := testutil.GatherAndLint(registry); err != nil || len(problems) > 0 {
		t.Fatalf("lint: %v, %v", problems, err)
	}
}

func TestIndexesAreReadAtEachScrape(t *testing.T) {
	indexes := items()
	_, registry := register(&indexes)
	indexes[0].LagSeconds = 42
	const want = `
# HELP sluice_index_lag_seconds Time since the index was last known to be level with MySQL. It rises while nothing is heard.
# TYPE sluice_index_lag_seconds gauge
sluice_index_lag_seconds{index="items"} 42
# HELP sluice_index_state 1 for the state that the index is in, 0 for the others.
# TYPE sluice_index_state gauge
sluice_index_state{index="items",state="paused"} 0
sluice_index_state{index="items",state="streaming"} 1
# HELP sluice_rows_total Rows inserted, updated or deleted in the binlog, or read by snapshots and reconciles.
# TYPE sluice_rows_total counter
sluice_rows_total{index="items",operation="insert",table="shop.item"} 7
`
	if err := testutil.GatherAndCompare(registry, strings.NewReader(want), "sluice_index_lag_seconds", "sluice_index_state", "sluice_rows_total"); err != nil {
		t.Fatal(err)
	}
}

func TestARemovedIndexLeavesNoSeries(t *testing.T) {
	indexes := items()
	m, registry := register(&indexes)
	m.Searchable("items", time.Millisecond)
	indexes = nil
	m.Forget("items")
	if n, err := testutil.GatherAndCount(registry, "sluice_commit_to_searchable_seconds", "sluice_index_documents"); err != nil || n != 0 {
		t.Fatalf("%d series are left, %v", n, err)
	}
}

func TestRequestsAreCountedByStatus(t *testing.T) {
	m, registry := register(new(items()))
	route := m.Route("solr_select")
	for _, status := range []int{400, 200, 200, 400, 200} {
		route.Observe(status, time.Millisecond)
	}
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]uint64{}
	for _, family := range families {
		if family.GetName() == "sluice_http_request_duration_seconds" {
			for _, series := range family.GetMetric() {
				counts[series.GetLabel()[0].GetValue()] = series.GetHistogram().GetSampleCount()
			}
		}
	}
	if counts["200"] != 3 || counts["400"] != 2 {
		t.Fatalf("counts by status = %v", counts)
	}
}
