package solrapi

import (
	"net/http"

	"sluice/search"
)

func (c *call) serveSelect() error {
	if err := c.open(); err != nil {
		return err
	}
	p, err := c.planSearch()
	if err != nil {
		return err
	}
	shards, err := c.openShards()
	if err != nil {
		return err
	}
	defer shards.close()
	result, err := c.search(p, shards)
	if err != nil {
		return err
	}
	if c.wantsCSV() {
		return c.writeCSV(p.fields, result.Hits, result.TimedOut || shards.partial())
	}
	return c.writeResult(p, result, shards)
}

// search runs a plan on the shards or, if there are none, on the request's index.
func (c *call) search(p *plan, shards *shardSet) (*search.Result, error) {
	run := func(p *plan) (*search.Result, error) {
		if shards != nil {
			return shards.search(p)
		}
		return search.Search(c.ctx, &p.Request, c.reader)
	}
	// Clients ask for rows=2147483647 to mean all, which is fine while the matches are few.
	if p.Offset+p.Limit > search.MaxWindow {
		count := *p
		count.Offset, count.Limit, count.Aggregations = 0, 0, nil
		counted, err := run(&count)
		if err != nil {
			return nil, err
		}
		if counted.Total > search.MaxWindow {
			return nil, limitPassed("start + rows is %d, and may be at most %d: page with cursorMark, or use /export", p.Offset+p.Limit, search.MaxWindow)
		}
		within := *p
		within.Offset = min(p.Offset, search.MaxWindow)
		within.Limit = search.MaxWindow - within.Offset
		return run(&within)
	}
	return run(p)
}

func (c *call) writeResult(p *plan, result *search.Result, shards *shardSet) error {
	e := c.out
	c.begin(http.StatusOK, result.TimedOut || shards.partial())
	if shards != nil && shards.info {
		shards.writeInfo(e)
	}
	e.key("response").beginDocuments(documentList{
		found: result.Total, start: int64(p.Offset), approximate: result.TimedOut, scored: p.Scores, maxScore: result.MaxScore,
	})
	for i := range result.Hits {
		c.writeDocument(&result.Hits[i], p.fields, document)
	}
	e.end()
	if p.cursor != "" {
		mark, err := p.nextCursor(result.Hits)
		if err != nil {
			return err
		}
		e.key("nextCursorMark").text(mark)
	}
	if p.facets != nil {
		p.facets.write(e, result.Aggregates)
	}
	if p.Highlight != nil {
		writeHighlights(e, result.Hits)
	}
	if p.stats != nil {
		writeStats(e, p.stats, result.Aggregates)
	}
	if p.debug != (debugSections{}) {
		c.writeDebug(p.debug, result)
	}
	return c.finish(http.StatusOK)
}

var errPartialCSV = statusErrorf(http.StatusServiceUnavailable, "the result is partial, and wt=csv has no way to say so")

func (c *call) writeCSV(fields *fieldList, hits []search.Hit, partial bool) error {
	if partial {
		return errPartialCSV
	}
	w := c.newCSVWriter(fields)
	if c.err != nil {
		return c.err
	}
	for i := range hits {
		w.document(&hits[i])
	}
	c.send(http.StatusOK, csvType, w.take())
	return nil
}
