package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"
)

// fed is the name that sluice's index has in a cluster.
const fed = "fed"

// feed is a daemon that writes to a cluster, beside an index of the same shape that takes ready-made bulks.
type feed struct {
	*daemon
	to          peer
	api         api
	directIndex string
}

func (b *bench) measureClusterLoads(ctx context.Context) error {
	if !b.peers {
		return nil
	}
	openSearch, err := b.needOpenSearch(ctx)
	if err != nil {
		return err
	}
	settings := filepath.Join(b.dir, "opensearch.json")
	if err := os.WriteFile(settings, []byte(openSearchIndex), 0o600); err != nil {
		return err
	}
	sink := fmt.Sprintf("type: opensearch, url: %q, settings: %q", openSearch.URL, settings)
	if err := b.measureFeed(ctx, feed{to: openSearch, api: openSearch.api(fed), directIndex: direct}, sink, openSearch.load); err != nil {
		return err
	}

	solr, err := b.needSolr(ctx)
	if err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(solr.DataDir, "configsets", fed, "conf"), os.DirFS(filepath.Join(solr.DataDir, smartcn, "conf"))); err != nil {
		return err
	}
	sink = fmt.Sprintf("type: solr, url: %q, config_set: %s", solr.URL, fed)
	return b.measureFeed(ctx, feed{to: solr, api: solr.api(fed), directIndex: smartcn}, sink, solr.load)
}

func (b *bench) measureFeed(ctx context.Context, f feed, sink string, directLoad time.Duration) (err error) {
	log.Printf("loading %s through sluice", f.api.name)
	if f.daemon, err = b.newDaemon(f.api.name, fmt.Sprintf("sink: {index: %s, %s}", fed, sink)); err != nil {
		return err
	}
	if err := b.settle(ctx); err != nil {
		return err
	}
	took, err := f.load(ctx)
	if err != nil {
		return err
	}
	note := fmt.Sprintf("sluice used %.1f s of CPU", cpuTime(f.PID()).Seconds())
	if err := f.Stop(); err != nil {
		return err
	}
	if err := b.checkDocuments(ctx, f.api); err != nil {
		return err
	}
	b.feeds = append(b.feeds, f)
	b.record(result{
		name: "first load into " + f.api.name + ", rows", unit: perSecond, ours: rate(b.rows, took),
		peer: "ready-made bulks", theirs: rate(b.rows, directLoad), ratio: 0.9, note: note,
	})
	return nil
}

// catchUp starts the daemon, and returns once the whole backlog is searchable and durable. It asks only
// sluice meanwhile: even a get would make OpenSearch refresh each second, which it does not for the bulks.
func (f feed) catchUp(ctx context.Context) error {
	if err := f.startThen(ctx, f.daemon.catchUp); err != nil {
		return err
	}
	return f.to.refresh(ctx, fed)
}
