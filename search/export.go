package search

import (
	"context"
	"io"
	"slices"
	"strings"

	"sluice/mapping"
	"sluice/search/segment"
)

// Stream yields every match of a request in order. It serves one goroutine at a time, and needs no closing.
//
// It keeps a set of the matches and a page of the next ones for each segment, which is about a byte
// for each document of the index.
type Stream struct {
	// Total is the number of hits that the stream will yield.
	Total int64

	ctx       context.Context
	request   *Request
	projector projector
	indexes   merger[*indexStream]
	started   bool
	hit       Hit
	whole     []byte
}

// Export checks a request and counts its matches. It uses the query, the filters, Sort (without scores;
// by default the id), After, SortValues and Source. The readers must stay open while the stream is read,
// which the end of the context stops.
func Export(ctx context.Context, request *Request, readers ...*Reader) (*Stream, error) {
	used := Request{
		Query: request.Query, Filters: request.Filters, PostFilter: request.PostFilter, MinScore: request.MinScore,
		IgnoreUnknownFields: request.IgnoreUnknownFields, Statistics: request.Statistics,
		Sort: request.Sort, After: request.After, SortValues: request.SortValues, Source: request.Source,
	}
	if len(used.Sort) == 0 {
		used.Sort = []SortKey{{Field: mapping.IDField}}
	}
	if sortsByScore(used.Sort) {
		return nil, Errorf(BadRequest, "an export cannot be sorted by score")
	}
	s := &Stream{ctx: ctx, request: &used, projector: used.Source.compile()}
	indexes := make([]*indexStream, len(readers))
	for i, reader := range readers {
		var err error
		if indexes[i], err = s.openIndex(reader, used.SortValues || len(readers) > 1); err != nil {
			return nil, err
		}
	}
	s.indexes = newMerger(indexes, func(a, b *indexStream) bool { return CompareHits(used.Sort, &a.next, &b.next) < 0 })
	return s, ctx.Err()
}

// Next returns the next hit, which is valid until the next call, or io.EOF.
func (s *Stream) Next() (*Hit, error) {
	if s.started && !s.indexes.done() {
		s.indexes.advance()
	}
	s.started = true
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	if s.indexes.done() {
		return nil, io.EOF
	}
	index := s.indexes.top()
	at := index.leaves.top()
	l, doc := at.leaf, at.entries[at.read-1].doc
	s.hit = Hit{Index: index.name, ID: string(l.ID(doc)), Version: l.Version(doc), Sort: index.next.Sort, Source: s.hit.Source[:0]}
	switch projection := s.request.Source; {
	case projection.keepsAll():
		s.hit.Source = l.AppendSource(s.hit.Source, doc)
	case projection.NoSource:
	case index.members != nil:
		s.hit.Source = s.appendMembers(s.hit.Source, index.members, l, doc)
	default:
		s.whole = l.AppendSource(s.whole[:0], doc)
		s.hit.Source = s.projector.append(s.hit.Source, s.whole)
	}
	return &s.hit, nil
}

// indexStream merges the segments of one index.
type indexStream struct {
	name    string
	order   order
	leaves  merger[*leafStream]
	started bool
	// members is nil if the projection needs the source.
	members []member
	// next has the sort values of the document on top, if they are wanted.
	next       Hit
	sortValues bool
}

func (s *Stream) openIndex(reader *Reader, sortValues bool) (*indexStream, error) {
	c := newCompiler(s.ctx, reader, s.request.IgnoreUnknownFields)
	defer c.release()
	e, err := newExecution(c, s.request)
	if err != nil {
		return nil, err
	}
	var after []mark
	if len(s.request.After) > 0 {
		if after, err = e.order.marks(s.request.After); err != nil {
			return nil, err
		}
	}
	// A segment is read in at most this many pages, since a page may cost a pass over its matches.
	const mostPages, leastPage = 32, 1024
	var leaves []*leafStream
	root, own := e.matching(nil, e.postFilter), new(scratch)
	for l, cost := range c.matchingLeaves(root) {
		at := &leafStream{ranker: ranker{scratch: own, order: e.order, leaf: l}, matches: bitset(nil).cleared(l.Docs()), marks: slices.Clone(after)}
		at.open(l, after, nil)
		c.eachMatch(root, l, cost, func(docs []uint32) { at.matches.add(at.following(docs), 0) })
		at.left = at.matches.countWithout(nil)
		at.wanted = max(leastPage, int(at.left/mostPages))
		s.Total, leaves = s.Total+int64(at.left), append(leaves, at)
	}
	before := func(a, b *leafStream) bool { return e.order.compare(a.marks, b.marks) < 0 }
	return &indexStream{
		name: reader.name, order: e.order, leaves: newMerger(leaves, before),
		members: c.columnMembers(s.request.Source), sortValues: sortValues,
	}, nil
}

func (x *indexStream) advance() bool {
	if x.started {
		x.leaves.advance()
	}
	if x.started = true; x.sortValues && !x.leaves.done() {
		x.next.Sort = x.order.values(x.leaves.top().marks)
	}
	return !x.leaves.done()
}

// leafStream reads the matches of one segment in order, a page at a time.
type leafStream struct {
	ranker
	matches bitset
	left    uint32 // the matches that have not been read
	read    int    // the entries of the page that have been
	// marks are those of the last document that was read.
	marks []mark
	keys  []byte
}

// following keeps, in place, the documents that follow the ranker's after.
func (s *leafStream) following(docs []uint32) []uint32 {
	if len(s.after) == 0 {
		return docs
	}
	return slices.DeleteFunc(docs, func(doc uint32) bool {
		return s.compareTo(entry{first: s.scales[0].place(doc, 0), doc: doc}, s.after) <= 0
	})
}

func (s *leafStream) advance() bool {
	if s.left == 0 {
		return false
	}
	if s.read == len(s.entries) {
		s.turnPage()
	}
	s.marks, s.keys = s.appendMarks(s.marks[:0], s.keys[:0], s.entries[s.read])
	s.read++
	s.left--
	return true
}

func (s *leafStream) turnPage() {
	const stepsPerMatch = 4
	s.open(s.leaf, s.marks, nil)
	if !s.walk(s.matches.keep, stepsPerMatch*s.left) {
		s.open(s.leaf, s.marks, nil)
		docs := s.scratch.docs.take(0)
		for from := uint32(0); from < s.leaf.Docs(); from += maxSpan {
			docs = s.matches.within(span{from, min(from+maxSpan, s.leaf.Docs())}).appendTo(docs[:0], from)
			s.offer(docs, nil)
		}
		s.scratch.docs.give(docs)
	}
	s.settle()
	s.read = 0
}

// member is a member of a source whose value a column has.
type member struct {
	field  *columnField
	name   []byte // in quotes, with a colon
	quoted bool
}

// columnMembers returns the members that a projection chooses if columns have them all, and else nil.
func (c *compiler) columnMembers(p *Projection) []member {
	if p == nil || len(p.Include) == 0 || len(p.Exclude) > 0 {
		return nil
	}
	members, included := []member{}, newPathSet(p.Include)
	for _, spec := range c.snapshot.Schema().Fields {
		if spec.Type == mapping.JSON || strings.Contains(spec.Name, ".") {
			top, _, _ := strings.Cut(spec.Name, ".")
			if slices.ContainsFunc(p.Include, func(path string) bool { return strings.Contains(path, "*") || strings.HasPrefix(path, top) }) {
				return nil
			}
		}
		if len(spec.From) > 0 || !included.has([]byte(spec.Name)) {
			continue
		}
		f, _ := c.snapshot.Field(spec.Name)
		if !f.HasColumn() || f.Multi || f.Type != spec.Type {
			return nil
		}
		quoted := f.Type == mapping.Text || f.Type == mapping.String || f.Type == mapping.Date
		members = append(members, member{&columnField{Field: f}, append(AppendJSONString(nil, f.Name), ':'), quoted})
	}
	return members
}

func (s *Stream) appendMembers(dst []byte, members []member, l *leaf, doc uint32) []byte {
	dst = append(dst, '{')
	for i := range members {
		m := &members[i]
		column := m.field.in(l)
		ordinal := column.Ordinal(doc)
		if ordinal == segment.Missing {
			continue
		}
		if len(dst) > 1 {
			dst = append(dst, ',')
		}
		dst, s.whole = append(dst, m.name...), column.AppendKey(s.whole[:0], ordinal)
		switch {
		case !m.quoted:
			dst = m.field.AppendValue(dst, s.whole)
		case m.field.Type == mapping.Date:
			dst = append(m.field.AppendValue(append(dst, '"'), s.whole), '"')
		default:
			dst = AppendJSONString(dst, s.whole)
		}
	}
	return append(dst, '}')
}
