package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"sluice/canal/source"
	"sluice/internal/config"
	"sluice/internal/server"
	"sluice/mapping"
	"sluice/sink"
)

// retireStores closes the stores that the next indexes do not keep, and notes the clusters that are
// left with unused data. The caller holds mu.
func (d *Daemon) retireStores(next map[string]*index) {
	for name, old := range d.indexes {
		if !old.sameSink(next[name]) {
			old.closeStore()
			if old.cluster != nil {
				d.left[name] = old
			}
		}
	}
	for _, x := range next {
		maps.DeleteFunc(d.left, func(_ string, old *index) bool { return mayBeOne(&old.Sink, &x.Sink) })
	}
}

// Retired returns the indexes that have left data behind, by leaving the file or by changing their sink.
func (d *Daemon) Retired() []string {
	stored := d.dir.storedIndexes()
	d.mu.Lock()
	defer d.mu.Unlock()
	names := slices.AppendSeq(slices.DeleteFunc(stored, d.usesFolder), maps.Keys(d.left))
	slices.Sort(names)
	return slices.Compact(names)
}

// usesFolder ignores letter case, as some file systems do.
func (d *Daemon) usesFolder(folder string) bool {
	for name, x := range d.indexes {
		if x.embedded != nil && strings.EqualFold(name, folder) {
			return true
		}
	}
	return false
}

// Drop deletes what a retired index has left behind. It never touches data that is in use.
func (d *Daemon) Drop(ctx context.Context, name string) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	switch retired := d.Retired(); {
	case d.closed:
		return errClosed
	case slices.Contains(retired, name):
	case d.indexes[name] != nil:
		return server.Refusef(http.StatusConflict, "the index %q is in use; take it out of %s and reload first, or use `sluice reindex` to rebuild it", name, d.options.ConfigPath)
	default:
		return server.Refusef(http.StatusNotFound, "no index named %q has left data behind%s\n"+
			"for one that left a cluster before sluice started, give `sluice drop` --from and a file that still has it", name, mapping.Suggest(name, retired))
	}

	if old := d.left[name]; old != nil {
		if err := dropGenerations(ctx, old.cluster); err != nil {
			return fmt.Errorf("drop %s: %w", &old.Sink, err)
		}
		d.mu.Lock()
		delete(d.left, name)
		d.mu.Unlock()
	}
	if d.usesFolder(name) {
		return nil
	}
	// Generations go first and whole, so that a crash halfway cannot leave part of one. A store too
	// damaged to list them has nothing to protect.
	_ = dropGenerations(ctx, d.embeddedStore(name))
	return os.RemoveAll(d.dir.indexPath(name))
}

// DropFromCluster deletes an index of an earlier configuration from its cluster, with no daemon. A daemon
// forgets such an index when it stops, since it keeps no cluster's password on disk.
func DropFromCluster(ctx context.Context, earlier, current *config.Config, name string) error {
	old := earlier.Indexes[name]
	if old.Sink.Type == config.Embedded {
		return old.At.Errorf("the index %q is embedded; `sluice drop %[1]s` deletes it without --from", name)
	}
	for _, other := range current.IndexNames() {
		if x := current.Indexes[other]; mayBeOne(&old.Sink, &x.Sink) {
			return fmt.Errorf("%s may be in use, by the index %q; take that out of %s first", &old.Sink, other, x.At.File)
		}
	}
	store, err := newClusterStore(&old.Sink)
	if err != nil {
		return old.At.Errorf("%s: %v", name, err)
	}
	defer store.Close()
	mysql, err := source.Connect(ctx, SourceConfig(current.MySQL))
	if err != nil {
		return err
	}
	defer mysql.Close()

	// Whichever daemon writes to the index holds this lock.
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	inUse := func() { giveUp(errors.New("a running sluice still writes to it; reload or stop that one first")) }
	err = mysql.WithLock(ctx, store.Exclusive(), inUse, func(ctx context.Context) error { return dropGenerations(ctx, store) })
	if err != nil {
		return fmt.Errorf("drop %s: %w", &old.Sink, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// mayBeOne compares only the names in the clusters, since one cluster goes by many URLs.
func mayBeOne(a, b *config.Sink) bool { return a.Index == b.Index }

func dropGenerations(ctx context.Context, store sink.Store) error {
	_, generations, err := store.Generations(ctx)
	if err != nil {
		return err
	}
	for _, generation := range generations {
		if err := store.Drop(ctx, generation); err != nil {
			return err
		}
	}
	return nil
}
