package esapi

import (
	"context"
	"errors"
	"io"
	"slices"

	"sluice/search"
)

// pager gives the pages of a scroll. Only the first has the aggregations.
type pager interface {
	next(ctx context.Context) (*search.Result, error)
}

// newPager finds the matches once if it can, and searches anew for each page if hits need the query.
func newPager(ctx context.Context, p *plan) (pager, error) {
	request := p.request
	if len(p.fieldTypes) == 0 || p.scored() || request.Highlight != nil || request.Explain {
		var err error
		request.SortValues = true
		request.Statistics, err = search.CollectStatistics(ctx, &request, p.fieldTypes...)
		return &searchPager{request, p.fieldTypes, make(map[string][]search.Value)}, err
	}

	pages := &streamPager{size: request.Limit}
	if request.Aggregations != nil {
		request.Limit = 0
		summary, err := searchWhole(ctx, &request, p.fieldTypes...)
		if err != nil {
			return nil, err
		}
		pages.aggregates = summary.Aggregates
	}
	// The stream outlives this request, which may stop it only while it is being opened.
	lasting, cancel := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, cancel)()
	var err error
	pages.stream, err = search.Export(lasting, &request, p.fieldTypes...)
	return pages, err
}

type streamPager struct {
	stream     *search.Stream
	size       int
	aggregates []search.Aggregate
}

func (s *streamPager) next(context.Context) (*search.Result, error) {
	page := &search.Result{Total: s.stream.Total, Aggregates: s.aggregates}
	s.aggregates = nil
	for len(page.Hits) < s.size {
		hit, err := s.stream.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		kept := *hit
		kept.Source, kept.Sort = slices.Clone(hit.Source), slices.Clone(hit.Sort)
		page.Hits = append(page.Hits, kept)
	}
	return page, nil
}

type searchPager struct {
	request search.Request
	readers []*search.Reader
	// last has the sort values of each index's last hit. One place for all would not do, since
	// documents of two indexes can tie even on their ids.
	last map[string][]search.Value
}

func (s *searchPager) next(ctx context.Context) (*search.Result, error) {
	parts := make([]*search.Result, len(s.readers))
	for i, reader := range s.readers {
		share := s.request
		share.Partial, share.After = true, s.last[reader.Name()]
		var err error
		if parts[i], err = searchWhole(ctx, &share, reader); err != nil {
			return nil, err
		}
	}
	page, err := search.Merge(&s.request, parts...)
	if err != nil {
		return nil, err
	}
	for _, hit := range page.Hits {
		s.last[hit.Index] = hit.Sort
	}
	s.request.Aggregations = nil
	return page, nil
}
