package daemon

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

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
	// One cluster goes by many URLs, so any index of the same name in a cluster may be the same one.
	for _, x := range next {
		maps.DeleteFunc(d.left, func(_ string, old *index) bool { return old.Sink.Index == x.Sink.Index })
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
		return server.Refusef(http.StatusNotFound, "no index named %q has left data behind%s", name, mapping.Suggest(name, retired))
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
