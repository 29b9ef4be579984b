package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

const shapeHeading = "| shape | documents | load | catch-up | verify | reindex | restart | commit to `wait_for` | searches before and after | peak memory |\n" +
	"|---|---|---|---|---|---|---|---|---|---|"

// shapeResult is a row of the table of shapes. No peer is measured: the plain shape is the one to compare with.
type shapeResult struct {
	shape
	load, catchUp, verify, reindex, restart, freshness time.Duration
	// searches holds the rate before the backlog and after it.
	searches [2]float64
	memory   int64
}

func (r shapeResult) String() string {
	return fmt.Sprintf("| %s | %d | %.2f s | %.0f/s | %.2f s | %.2f s | %.2f s | %.1f ms | %.0f/s, %.0f/s | %.0f MB |",
		r.name, r.rows, r.load.Seconds(), rate(r.changes, r.catchUp), r.verify.Seconds(), r.reindex.Seconds(), r.restart.Seconds(),
		inMilliseconds(r.freshness), r.searches[0], r.searches[1], inMegabytes(r.memory))
}

func (b *bench) measureShapes(ctx context.Context) error {
	// The main daemon would spend processor time on passing over these writes.
	if err := errors.Join(b.sluice.Stop(), os.WriteFile(b.wrkScript(), wrkScript, 0o600)); err != nil {
		return err
	}
	for i, s := range shapes(b.rows / 2) {
		if !strings.Contains(s.name, b.shapes) {
			continue
		}
		r, err := b.measureShape(ctx, fmt.Sprint("shape", i), s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		log.Print(r)
		b.shapeResults = append(b.shapeResults, r)
	}
	return b.sluice.startThen(ctx, b.sluice.catchUp)
}

func (b *bench) measureShape(ctx context.Context, database string, s shape) (r shapeResult, err error) {
	if err := b.unlogged(ctx, fmt.Sprintf("CREATE DATABASE %s; USE %[1]s; %s; USE shop", database, s.tables)); err != nil {
		return r, err
	}
	db := b.mysql.Open(database)
	defer db.Close()
	d, err := b.newDaemonOf(database, database, s.indexes)
	if err != nil {
		return r, err
	}
	measure := func(into *time.Duration, work func() error) func() error {
		return func() (err error) {
			if err = b.settle(ctx); err == nil {
				*into, err = timed(work)
			}
			return err
		}
	}
	search := func(into *float64) func() error {
		return func() (err error) {
			*into, err = b.searchShape(ctx, d)
			return err
		}
	}
	r.shape = s
	for _, step := range []func() error{
		measure(&r.load, func() error { return d.startThen(ctx, d.awaitBuilt) }),
		search(&r.searches[0]),
		func() error { return errors.Join(d.Stop(), commitQuickly(ctx, db, s.backlog)) },
		measure(&r.catchUp, func() error { return d.startThen(ctx, d.catchUp) }),
		search(&r.searches[1]),
		func() (err error) {
			r.freshness, err = freshness(ctx, d, db, s.touch)
			return err
		},
		measure(&r.verify, func() error { return d.verify(ctx) }),
		measure(&r.reindex, func() error { return d.reindex(ctx) }),
		func() error { return d.Stop() }, // each start gives d another process
		measure(&r.restart, func() error { return d.startThen(ctx, d.searchOnce) }),
		func() error {
			return errors.Join(d.Stop(), b.unlogged(ctx, "DROP DATABASE "+database), os.RemoveAll(d.DataDir()))
		},
	} {
		if err := step(); err != nil {
			return r, err
		}
	}
	r.memory = d.peakMemory.Load()
	return r, nil
}

// searchShape returns how many searches for a word, within a range of prices, are answered in a second.
func (b *bench) searchShape(ctx context.Context, d *daemon) (float64, error) {
	q := drawer{Workload: b.Workload, random: rand.New(rand.NewPCG(b.Seed, 0))}
	requests := make([]request, queriesPerKind)
	for i := range requests {
		requests[i] = q.solr("title:"+q.word(), "fq", q.solrPrices(0.2), "fl", "id,title,price")
	}
	if err := b.settle(ctx); err != nil {
		return 0, err
	}
	p, err := b.drive(ctx, d.solrAPI(), kind{file: "shape"}, requests, b.seconds)
	return p.perSecond, err
}

// freshness returns the median time from a commit until a read with wait_for returns.
func freshness(ctx context.Context, d *daemon, db *sql.DB, table string) (time.Duration, error) {
	times := make([]time.Duration, 50)
	for i := range times {
		_, err := db.ExecContext(ctx, "UPDATE "+table+" SET price = price + 1 LIMIT 1")
		if err == nil {
			times[i], err = timed(func() error { return fetch(ctx, d.solrAPI().url+"/select?q=*:*&rows=0&wait_for=now", "", io.Discard) })
		}
		if err != nil {
			return 0, err
		}
	}
	return percentile(times, 50), nil
}
