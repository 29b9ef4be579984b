package index

import (
	"slices"

	"github.com/blevesearch/bleve/v2/index/scorch"

	"sluice/search/analysis"
	"sluice/search/segment"
)

// Snapshot is an index at one moment. It is safe for concurrent use, and stays readable until it is
// closed, even if its index is closed or deleted first. Callers who ask between two writes get the
// same value, and each closes it once.
type Snapshot struct {
	*Layout
	// Analyzer is the one that the texts were cut with. It has no synonyms.
	Analyzer *analysis.Analyzer
	// Segments are in no order. Each has a live document, and no id is live in two.
	Segments []Segment

	root     *scorch.IndexSnapshot
	manifest []byte
	count    int64
}

// Segment is a segment with the documents that have been deleted from it.
type Segment struct {
	*segment.Segment
	// Deleted has bit doc%64 of word doc/64 set for each deleted document. It is nil if there are
	// none, and else has a word for every document.
	Deleted []uint64
	// Live is the number of documents that are not deleted.
	Live uint32
}

// IsLive reports that a document is not deleted.
func (s *Segment) IsLive(doc uint32) bool {
	return s.Deleted == nil || s.Deleted[doc/64]>>(doc%64)&1 == 0
}

// Snapshot returns the index with every Write that has returned. It costs next to nothing unless
// there was a write since the last call.
func (x *Index) Snapshot() (*Snapshot, error) {
	root, err := x.root()
	if err != nil {
		return nil, err
	}
	if last := x.lastSnapshot.Load(); last.root == root {
		return last, nil
	}
	x.snapshotting.Lock()
	defer x.snapshotting.Unlock()
	s := x.lastSnapshot.Load()
	if s.root != root {
		s = s.successor(root)
		x.lastSnapshot.Store(s)
	}
	return s, nil
}

// successor makes the snapshot of another root. It reads nothing through s's segments, which may be unmapped.
func (s *Snapshot) successor(root *scorch.IndexSnapshot) *Snapshot {
	next := &Snapshot{Layout: s.Layout, Analyzer: s.Analyzer, manifest: s.manifest, root: root}
	next.Segments = make([]Segment, len(root.Segments()))
	for i, held := range root.Segments() {
		seg := Segment{Segment: segment.Of(held.Segment()), Live: uint32(held.Count())}
		if seg.Live < seg.Docs() {
			// A deletion is never undone, so an equal count means the same deletions.
			same := func(old Segment) bool { return old.Segment == seg.Segment && old.Live == seg.Live }
			if old := slices.IndexFunc(s.Segments, same); old >= 0 {
				seg.Deleted = s.Segments[old].Deleted
			} else {
				seg.Deleted = make([]uint64, (seg.Docs()+63)/64)
				held.Deleted().WriteDenseTo(seg.Deleted)
			}
		}
		next.Segments[i] = seg
		next.count += int64(seg.Live)
	}
	return next
}

// Retain returns the snapshot for one more holder, who closes it too.
func (s *Snapshot) Retain() *Snapshot {
	s.root.AddRef()
	return s
}

// Close releases the snapshot. What was read from its segments without copying becomes invalid.
func (s *Snapshot) Close() {
	_ = s.root.DecRef() // unmapping fails only for a wrong address
}

// Count returns the number of live documents.
func (s *Snapshot) Count() int64 { return s.count }

// Find returns the live document that has the id.
func (s *Snapshot) Find(id string) (seg *Segment, doc uint32, found bool) {
	for i := range s.Segments {
		seg := &s.Segments[i]
		if doc, found := seg.Find(id); found && seg.IsLive(doc) {
			return seg, doc, true
		}
	}
	return nil, 0, false
}
