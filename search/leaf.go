package search

import (
	"cmp"
	"slices"
	"sync"

	"sluice/mapping"
	"sluice/search/index"
	"sluice/search/segment"
)

// leaf is a segment of a view.
type leaf struct {
	*segment.Segment
	place     int    // in the view
	deleted   bitset // nil if there are no deletions
	deletions uint32
	// deletedDocs lists deleted. The caller must not change the list.
	deletedDocs func() []uint32
	// inIDOrder reports that a lower number means an earlier id.
	inIDOrder bool
}

func newLeaves(snapshot *index.Snapshot) []leaf {
	id, _ := snapshot.Field(mapping.IDField)
	leaves := make([]leaf, len(snapshot.Segments))
	for i := range leaves {
		s := &snapshot.Segments[i]
		leaves[i] = leaf{Segment: s.Segment, deleted: s.Deleted, deletions: s.Docs() - s.Live, deletedDocs: noDocs, inIDOrder: inIDOrder(s.Segment, id)}
		if deleted := leaves[i].deleted; deleted != nil {
			leaves[i].deletedDocs = sync.OnceValue(func() []uint32 { return deleted.appendTo(nil, 0) })
		}
	}
	slices.SortStableFunc(leaves, func(a, b leaf) int { return cmp.Compare(b.Docs(), a.Docs()) })
	for i := range leaves {
		leaves[i].place = i
	}
	return leaves
}

func noDocs() []uint32 { return nil }

// inIDOrder relies on a segment numbering shorter ids first, and those of one length by their bytes.
func inIDOrder(s *segment.Segment, id *index.Field) bool {
	switch id.Type {
	case mapping.Long:
		return id.Float(id.Column(s).Number(0)) >= 0
	case mapping.String, mapping.Text:
		return len(s.ID(0)) == len(s.ID(s.Docs()-1))
	default:
		return false
	}
}

// inherit takes over what an earlier view worked out about the same segment.
func (l *leaf) inherit(earlier []leaf) {
	for i := range earlier {
		if old := &earlier[i]; old.Segment == l.Segment && old.deletions == l.deletions {
			l.deletedDocs = old.deletedDocs
		}
	}
}

// isDense reports that there are so many matches that they are quicker to handle as bits than as a list.
func (l *leaf) isDense(matches uint32) bool { return segment.Dense(matches, l.Docs()) }

func (l *leaf) live() uint32 { return l.Docs() - l.deletions }
