// Package embedded keeps an index on this machine's disk, and serves snapshots of it to searches.
package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"sluice/mapping"
	"sluice/search/analysis"
	"sluice/search/index"
	"sluice/search/segment"
	"sluice/sink"
)

// A store's folder has a folder for each generation, named by its number, and a file that holds
// the number of the live one. A folder that is being made or deleted has another name, so that a
// crash leaves a generation whole or not at all.
const (
	liveFile      = "live"
	partialSuffix = ".partial"
	backupPrefix  = "backup-"
)

// ErrNoLive is returned while no generation is both live and open.
var ErrNoLive = errors.New("the index has no live generation")

// Store is the sink.Store of one embedded index. It is safe for concurrent use.
type Store struct {
	dir        string
	dictionary *analysis.Dictionary

	// changing is held while the folder changes, which may be slow. Searches never wait for it.
	changing sync.Mutex

	mu   sync.RWMutex // guards the rest; it is changed only with changing held too
	open map[int]*index.Index
	live int
	// frozen is the last state of the live generation while that is closed, so that searches go on
	// when its sync has stopped or is starting again.
	frozen *index.Snapshot
}

var _ sink.Store = (*Store)(nil)

// New returns the store in dir, which it makes when it first needs it.
func New(dir string, dictionary *analysis.Dictionary) *Store {
	return &Store{dir: dir, dictionary: dictionary, open: map[int]*index.Index{}}
}

func (s *Store) path(generation int) string { return filepath.Join(s.dir, strconv.Itoa(generation)) }

// Generations implements sink.Store.
func (s *Store) Generations(context.Context) (live int, all []int, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return 0, nil, err
	}
	for _, entry := range entries {
		if generation, err := strconv.Atoi(entry.Name()); err == nil && generation > 0 {
			all = append(all, generation)
		}
	}
	slices.Sort(all)
	if live, err = s.readLive(); !slices.Contains(all, live) {
		live = 0
	}
	return live, all, err
}

// readLive returns 0 if the file is missing or damaged. The sync then catches a generation up and
// promotes it, as after a first snapshot.
func (s *Store) readLive() (int, error) {
	text, err := os.ReadFile(filepath.Join(s.dir, liveFile))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return 0, err
	}
	live, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return live, nil
}

// Create implements sink.Store.
func (s *Store) Create(_ context.Context, generation int, schema *mapping.Schema) (sink.Sink, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := s.create(generation, schema); err != nil {
		return nil, classify(fmt.Errorf("create generation %d: %w", generation, err))
	}
	return s.openGeneration(generation)
}

func (s *Store) create(generation int, schema *mapping.Schema) error {
	if _, err := os.Stat(s.path(generation)); err == nil {
		return os.ErrExist
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	// The name of a generation that was deleted by hand must not make its successor live.
	if err := errors.Join(s.removeLeftovers(), s.demote(generation)); err != nil {
		return err
	}
	partial := s.path(generation) + partialSuffix
	if err := index.Create(partial, schema, s.dictionary); err != nil {
		return err
	}
	if err := s.rename(partial, s.path(generation)); err != nil {
		return err
	}
	return segment.SyncDir(filepath.Dir(s.dir))
}

// Open implements sink.Store.
func (s *Store) Open(_ context.Context, generation int) (sink.Sink, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := s.removeLeftovers(); err != nil {
		return nil, err
	}
	return s.openGeneration(generation)
}

func (s *Store) openGeneration(generation int) (sink.Sink, error) {
	if s.open[generation] != nil {
		return nil, fmt.Errorf("generation %d is open already", generation)
	}
	live, err := s.readLive()
	if err != nil {
		return nil, err
	}
	x, err := index.Open(s.path(generation), s.dictionary)
	if err != nil {
		return nil, classify(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[generation] = x; generation == live {
		s.serve(live, nil)
	}
	return &generationSink{store: s, generation: generation, index: x}, nil
}

// serve changes what searches get. The caller holds mu.
func (s *Store) serve(live int, frozen *index.Snapshot) {
	if s.frozen != nil {
		s.frozen.Close()
	}
	s.live, s.frozen = live, frozen
}

func (s *Store) closeGeneration(generation int, x *index.Index) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.mu.Lock()
	if s.open[generation] == x {
		delete(s.open, generation)
		if generation == s.live {
			last, _ := x.Snapshot() // fails only once x is closed
			s.serve(generation, last)
		}
	}
	s.mu.Unlock()
	return x.Close()
}

// Promote implements sink.Store. It first makes the generation's writes durable, lest a crash
// leave a live generation that has lost the end of its snapshot.
func (s *Store) Promote(ctx context.Context, generation int) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	x := s.open[generation]
	if x == nil {
		return fmt.Errorf("promote generation %d: it is not open", generation)
	}
	err := x.Sync(ctx)
	if err == nil {
		err = s.writeLive(generation)
	}
	if err != nil {
		return classify(fmt.Errorf("promote generation %d: %w", generation, err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serve(generation, nil)
	return nil
}

func liveText(generation int) *strings.Reader { return strings.NewReader(fmt.Sprintln(generation)) }

func (s *Store) writeLive(generation int) error {
	name := filepath.Join(s.dir, liveFile)
	if err := segment.WriteFile(name+partialSuffix, liveText(generation)); err != nil {
		return err
	}
	return s.rename(name+partialSuffix, name)
}

// demote leaves no generation live, if this one was.
func (s *Store) demote(generation int) error {
	s.mu.Lock()
	if s.live == generation {
		s.serve(0, nil)
	}
	s.mu.Unlock()
	if live, err := s.readLive(); err != nil || live != generation {
		return err
	}
	return os.Remove(filepath.Join(s.dir, liveFile))
}

// Drop implements sink.Store. Snapshots of the generation stay readable, and its space is freed
// when the last of them is closed.
func (s *Store) Drop(_ context.Context, generation int) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.open[generation] != nil {
		return fmt.Errorf("drop generation %d: it is still open", generation)
	}
	if err := errors.Join(s.removeLeftovers(), s.demote(generation)); err != nil {
		return err
	}
	err := s.rename(s.path(generation), s.path(generation)+partialSuffix)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return s.removeLeftovers()
}

func (s *Store) rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return segment.SyncDir(s.dir)
}

func (s *Store) removeLeftovers() error {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		// With nothing live yet, no backup is running.
		if name := entry.Name(); strings.HasSuffix(name, partialSuffix) || s.live == 0 && strings.HasPrefix(name, backupPrefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, name)))
		}
	}
	return err
}

// Snapshot returns the live generation as it is now, for the caller to close. Once there has been
// one, there always is, until it is dropped with no successor or the store is closed.
func (s *Store) Snapshot() (*index.Snapshot, error) {
	snapshot, _, err := s.liveSnapshot()
	return snapshot, err
}

func (s *Store) liveSnapshot() (snapshot *index.Snapshot, generation int, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	switch {
	case s.frozen != nil:
		return s.frozen.Retain(), s.live, nil
	case s.live == 0:
		return nil, 0, ErrNoLive
	}
	snapshot, err = s.open[s.live].Snapshot()
	return snapshot, s.live, err
}

// Backup hands over files, named by paths with slashes, that make a store of the live generation as
// it is now. Writes and searches go on meanwhile.
func (s *Store) Backup(ctx context.Context, emit index.FileFunc) error {
	snapshot, generation, err := s.liveSnapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	scratch := filepath.Join(s.dir, backupPrefix+rand.Text())
	err = snapshot.Backup(scratch, func(name string, size int64, content io.Reader) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return emit(path.Join(strconv.Itoa(generation), name), size, content)
	})
	if err != nil {
		return err
	}
	live := liveText(generation)
	return emit(liveFile, live.Size(), live)
}

// Close stops serving the live generation, once its Sink is closed. The store may be opened again.
func (s *Store) Close() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serve(0, nil)
}

// classify marks an error as the sync loop needs it.
func classify(err error) error {
	switch {
	case errors.Is(err, index.ErrDamaged):
		return fmt.Errorf("%w: %w", sink.ErrLost, err)
	case errors.Is(err, index.ErrDisk), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT),
		errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return fmt.Errorf("%w: %w", sink.ErrUnavailable, err)
	}
	return err
}
