package search

import "context"

// Statistics are the counts that BM25 needs, by field. They count live documents only, so that scores
// depend on the documents alone, and not on how they are spread over segments or shards. They pass
// through encoding/json without loss.
type Statistics struct {
	Fields map[string]FieldCounts `json:"fields,omitempty"`
}

// FieldCounts are the statistics of one field.
type FieldCounts struct {
	// Docs counts the documents that have the field, and Length their atoms.
	Docs   int64 `json:"docs"`
	Length int64 `json:"length"`
	// Terms counts the documents that have each term.
	Terms map[string]int64 `json:"terms,omitempty"`
}

// CollectStatistics returns the readers' counts for the terms of the request. When the sum over all
// shards is given to each as Request.Statistics, scores equal those of one index.
func CollectStatistics(ctx context.Context, request *Request, readers ...*Reader) (*Statistics, error) {
	sum := new(Statistics)
	for _, reader := range readers {
		if err := sum.collect(ctx, request, reader); err != nil {
			return nil, err
		}
	}
	return sum, ctx.Err()
}

func (s *Statistics) collect(ctx context.Context, request *Request, reader *Reader) error {
	c := newCompiler(ctx, reader, request.IgnoreUnknownFields)
	defer c.release()
	if _, err := c.root(request.Query, request.usesScores()); err != nil {
		return err
	}
	c.count(nil)
	for _, text := range c.texts {
		counts := text.counts
		counts.Terms = map[string]int64{}
		for _, w := range c.scored {
			if w.field == text {
				counts.Terms[w.text] = w.docs
			}
		}
		s.add(text.name, counts)
	}
	return nil
}

// Add adds another shard's counts.
func (s *Statistics) Add(other *Statistics) {
	for name, counts := range other.Fields {
		s.add(name, counts)
	}
}

func (s *Statistics) add(name string, counts FieldCounts) {
	if s.Fields == nil {
		s.Fields = map[string]FieldCounts{}
	}
	sum := s.Fields[name]
	if sum.Terms == nil {
		sum.Terms = map[string]int64{}
	}
	sum.Docs, sum.Length = sum.Docs+counts.Docs, sum.Length+counts.Length
	for term, docs := range counts.Terms {
		sum.Terms[term] += docs
	}
	s.Fields[name] = sum
}

// count gives the fields and the scored words their counts: those that are given, and else the index's own.
func (c *compiler) count(given *Statistics) {
	for _, text := range c.texts {
		own := c.snapshot.WordStats(text.field)
		text.counts = FieldCounts{Docs: own.Docs, Length: own.TotalLength}
		if given != nil && given.Fields[text.name].Docs > 0 {
			text.counts = given.Fields[text.name]
		}
	}
	var postings cursor
	for _, w := range c.scored {
		if w.docs = max(w.field.counts.Terms[w.text], w.docs); w.docs > 0 || c.stopped() {
			continue
		}
		for i := range w.found {
			if found := &w.found[i]; found.Docs > 0 {
				found.live = postings.countLive(c.scratch, &c.leaves[i], found.Term)
				w.docs += int64(found.live)
			}
		}
	}
}

// weigh makes the nodes ready to score.
func (c *compiler) weigh(given *Statistics) {
	if len(c.scorers) == 0 {
		return
	}
	c.count(given)
	for _, text := range c.texts {
		text.weigh()
	}
	for _, scorer := range c.scorers {
		scorer.weigh()
	}
}
