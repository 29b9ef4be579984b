package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sluice/internal/testbed"
)

// daemon is a sluice with one index, called items.
type daemon struct {
	*testbed.Sluice
	// peakMemory is the most anonymous memory that any of its runs was seen to have.
	peakMemory atomic.Int64
	watchers   sync.WaitGroup
}

// newDaemon configures a sluice in a folder of its own. extra holds further keys of the index.
func (b *bench) newDaemon(name, extra string) (*daemon, error) {
	dir := filepath.Join(b.dir, name)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	sluice, err := testbed.NewSluice(b.binary, dir)
	if err != nil {
		return nil, err
	}
	d := &daemon{Sluice: sluice}
	b.atExit(func() error {
		if d.Process != nil {
			d.Kill()
		}
		d.watchers.Wait()
		return nil
	})
	fields := []string{`"*": `, "image: string"}
	for n := range b.Attributes {
		fields = append(fields, fmt.Sprintf("attr%d: string", n))
	}
	return d, d.Configure(fmt.Sprintf(
		"mysql: {address: %q, user: %s, password: %s, database: shop, time_zone: UTC}\nindexes: {items: {table: item, fields: {%s}, %s}}",
		b.mysql.Address, b.mysql.User, b.mysql.Password, strings.Join(fields, ", "), extra))
}

func (d *daemon) start(ctx context.Context) error {
	if err := d.Start(ctx); err != nil {
		return err
	}
	process := d.Process
	d.watchers.Go(func() {
		for {
			d.peakMemory.Store(max(d.peakMemory.Load(), anonymousMemory(process.PID())))
			select {
			case <-process.Done():
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	})
	return nil
}

// load times the way from starting the process to an index that is searchable and durable.
func (d *daemon) load(ctx context.Context) (time.Duration, error) {
	return timed(func() error {
		if err := d.start(ctx); err != nil {
			return err
		}
		return poll(ctx, 25*time.Millisecond, func() (bool, error) {
			reply, err := fetchJSON(ctx, d.URL()+"/_sluice/status", "")
			status := reply.Get("indexes.items")
			if err == nil && status.Get("state").Str == "stopped" {
				err = fmt.Errorf("the index has stopped: %s", status.Get("error"))
			}
			if err != nil {
				return false, fmt.Errorf("%w\n%s", err, d.LogTail())
			}
			return status.Get("ready").Bool(), nil
		})
	})
}

// catchUp returns once an embedded index holds all that MySQL has committed.
func (d *daemon) catchUp(ctx context.Context) error {
	return fetch(ctx, d.solrAPI().url+"/select?q=id:1&wait_for=now&wait_timeout=10m", "", io.Discard)
}

func (d *daemon) solrAPI() api {
	return api{name: "sluice", url: d.URL() + "/solr/items", solr: true, pid: d.PID()}
}

func (d *daemon) elasticsearchAPI() api {
	return api{name: "sluice", url: d.URL() + "/items", pid: d.PID()}
}
