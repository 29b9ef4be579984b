//go:build soak

package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var enduranceTime = flag.Duration("endure", time.Hour, "how long TestEndurance runs")

const (
	// The writers rewrite this many products several times in an hour, so that the disk goes through whole cycles of merges.
	productCount = 300_000
	// The periods set the load, so that a faster machine does not get a heavier one.
	roundPeriod, searchPeriod, exportPeriod = 5 * time.Second, 20 * time.Millisecond, 20 * time.Second
)

// lastingFaults leave the daemon's process alive, so that whatever it leaks adds up.
var lastingFaults = []string{
	"SIGSTOP", "cut connections", "refused connections", "slow replies", "silently dead connections", "MySQL killed",
	"MySQL restarted", "binlog rotated", "DDL", "statement format", "pause", "reindex",
}

var productWrites = mix{
	{4, "UPDATE product SET price = {1-9999}, name = CONCAT('{手机|电视|耳机|冰箱} 型号', id + {1-999999}) WHERE id > {0-299}000 ORDER BY id LIMIT 1000"},
	{8, "DELETE FROM product WHERE id = {1-300000}"},
	{8, "REPLACE INTO product VALUES ({1-300000}, '新品 {1-999999}', {1-9999}, {0-99})"},
}

var productSearches = mix{
	{30, "/solr/products/select?q=name:{手机|电视|耳机|冰箱}+AND+kind:{0-99}&hl=true&hl.fl=name"},
	{10, "/solr/products/select?q=price:[{1-5000}+TO+{5000-9999}]&sort=price+desc&facet=true&facet.field=kind"},
	{10, "/solr/products/select?defType=edismax&qf=name&q=型号+{1-999}*"},
	{20, "/products/_search?q=name:{1-999999}"},
	{20, "/products/_search?q=kind:{0-99}&sort=price&from={0-500}"},
	{10, "/{plain|rich|tags|links|events}/_search"},
	// Nobody comes back for these, so each pins a snapshot until it expires.
	{1, "/products/_search?scroll=30s&q=kind:{0-99}"},
}

// TestEndurance runs one daemon through writes, searches, exports and faults, and requires that what it
// holds levels off.
func TestEndurance(t *testing.T) {
	r := rigOn(t, borrowMySQL(t))
	r.sql(`CREATE TABLE product (id INT PRIMARY KEY, name VARCHAR(99), price INT, kind INT); INSERT INTO product
		SELECT n, CONCAT(ELT(1 + n % 4, '手机', '电视', '耳机', '冰箱'), ' 型号', n), n % 9973, n % 100 FROM ` + numbers(productCount) + " ORDER BY n")
	r.editConfig = func(yaml string) string { return yaml + "  products: {table: product}" }
	m := newModel(r, 0)
	m.writers.mix = slices.Concat(modelWrites, productWrites)
	deck := slices.DeleteFunc(weightedFaults(), func(f fault) bool { return !slices.Contains(lastingFaults, f.name) })

	var searches, exports atomic.Int64
	random := r.random(1 << 16)
	stopSearches := r.repeatEvery(searchPeriod, func() error {
		path, query, _ := strings.Cut(choose(random, productSearches.draw(random)), "?")
		params, err := url.ParseQuery(query)
		if reply := r.request("GET", path+"?"+params.Encode(), ""); reply.status != http.StatusOK {
			return fmt.Errorf("%s?%s: %d %s", path, query, reply.status, reply.body)
		}
		searches.Add(1)
		return err
	})
	stopExports := r.repeatEvery(exportPeriod, func() error {
		exports.Add(1)
		return r.exportProducts()
	})
	finish := r.watchMemory("the run")

	const periods = 6
	samples := map[string][periods][]float64{}
	started, rounds := time.Now(), 0
	for tick := time.Tick(roundPeriod); time.Since(started) < *enduranceTime; <-tick {
		period := min(time.Since(started)*periods / *enduranceTime, periods-1)
		m.round(deck[m.random.IntN(len(deck))])
		for name, amount := range r.holdings() {
			byPeriod := samples[name]
			byPeriod[period] = append(byPeriod[period], amount)
			samples[name] = byPeriod
		}
		rounds++
	}
	stopSearches()
	stopExports()
	finish()

	t.Logf("%d faults, %d transactions, %d products written, %d searches, %d exports",
		rounds, m.writers.commits.Load(), r.status("products").Totals.Written, searches.Load(), exports.Load())
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		// Medians, because a merge or a reindex holds two copies for a moment.
		var medians []float64
		peak := 0.0
		for _, period := range samples[name] {
			slices.Sort(period)
			medians, peak = append(medians, period[len(period)/2]), max(peak, period[len(period)-1])
		}
		t.Logf("%s: %.0f as the median of each sixth, %.0f at most", name, medians, peak)
		// The first sixth warms up.
		if early, late := max(medians[1], medians[2]), medians[periods-1]; late > 1.3*early {
			t.Errorf("%s did not level off", name)
		}
	}
	for _, index := range append(slices.Collect(maps.Keys(modelOracles)), "products") {
		r.requireVerified(index)
	}
}

func (r *rig) repeatEvery(period time.Duration, work func() error) (stop func()) {
	tick := time.Tick(period)
	return r.repeat(func() error {
		<-tick
		return work()
	})
}

var exportedCount = regexp.MustCompile(`"numFound":\s*(\d+)`)

// exportProducts fails unless the export holds as many documents as it announces.
func (r *rig) exportProducts() error {
	reply := r.request("GET", "/solr/products/export?q=*:*&fl=id,price&sort=price+asc", "")
	found := bytes.Count(reply.body, []byte(`"price"`))
	if match := exportedCount.FindSubmatch(reply.body); match == nil || string(match[1]) != strconv.Itoa(found) {
		return fmt.Errorf("an export has %d documents: %d %.200s", found, reply.status, reply.body)
	}
	return nil
}

// holdings returns how much the daemon has of each thing that could leak.
func (r *rig) holdings() map[string]float64 {
	memory, err := r.memory()
	must(r.t, err)
	page := r.request("GET", "/metrics", "").body
	sum := func(metric string) (total float64) {
		for _, match := range regexp.MustCompile(`(?m)^`+metric+`(?:\{.*\})? (\S+)$`).FindAllSubmatch(page, -1) {
			value, err := strconv.ParseFloat(string(match[1]), 64)
			must(r.t, err)
			total += value
		}
		if total == 0 {
			r.t.Fatalf("/metrics shows no %s", metric)
		}
		return total
	}
	return map[string]float64{
		"memory in MB": float64(memory) / 1e6, "goroutines": sum("go_goroutines"),
		"open files": sum("process_open_fds"), "disk in MB": sum("sluice_index_disk_bytes") / 1e6,
	}
}
