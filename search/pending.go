package search

import (
	"context"
	"errors"
	"regexp"

	"sluice/mapping"
)

// This file declares the entry points. Their bodies arrive with the executor.

var errPending = errors.New("the executor is not built yet")

// Settings are an index's query-time settings. They never change; a reload makes new ones.
type Settings struct{}

// NewSettings checks the boosts by field, the lines of the synonym file and the configured shards.
func NewSettings(boosts map[string]float64, synonyms, shards []string) (*Settings, error) {
	return &Settings{}, nil
}

// Reader is an index at one moment. It is safe for concurrent use, and pins files until it is closed.
// A scroll is a Reader that is kept open, and searched with Request.After.
type Reader struct{}

// Close releases the snapshot.
func (r *Reader) Close() {}

// Name returns the index's name.
func (r *Reader) Name() string { return "" }

// Schema returns the shape of the documents.
func (r *Reader) Schema() *mapping.Schema { return nil }

// Shards returns the other nodes that a search of this index may name.
func (r *Reader) Shards() []string { return nil }

// Count returns the number of documents.
func (r *Reader) Count() int64 { return 0 }

// DefaultFields returns every searchable text field, with its boost.
func (r *Reader) DefaultFields() []WeightedField { return nil }

// Field describes what a name in a query stands for. NAME.keyword and an id that is no column are of
// type String, and a leaf of a JSON field is of type JSON.
func (r *Reader) Field(name string) (mapping.Field, bool) { return mapping.Field{}, false }

// Get returns the document with that id.
func (r *Reader) Get(id string, source *Projection) (hit Hit, found bool, err error) {
	return Hit{}, false, errPending
}

// Search runs a request on one index, or on several as if they were one.
func Search(ctx context.Context, request *Request, readers ...*Reader) (*Result, error) {
	return nil, errPending
}

// Statistics are the counts that BM25 needs. They pass through encoding/json without loss.
type Statistics struct{}

// CollectStatistics returns the readers' counts for the terms of the request. When the sum over all
// shards is given to each as Request.Statistics, scores equal those of one index.
func CollectStatistics(ctx context.Context, request *Request, readers ...*Reader) (*Statistics, error) {
	return nil, errPending
}

// Add adds another shard's counts.
func (s *Statistics) Add(other *Statistics) {}

// Merge joins the results that shards gave to a Partial request into the result of the request itself.
func Merge(request *Request, parts ...*Result) (*Result, error) { return nil, errPending }

// CompareHits orders two hits of a request that have their sort values.
func CompareHits(sort []SortKey, a, b *Hit) int { return 0 }

// Stream yields every match of a request in order.
type Stream struct {
	// Total is the number of hits that the stream will yield.
	Total int64
}

// Export checks a request and counts its matches. It uses the query, the filters, Sort (without scores),
// SortValues and Source. The readers must stay open while the stream is read.
func Export(ctx context.Context, request *Request, readers ...*Reader) (*Stream, error) {
	return nil, errPending
}

// Next returns the next hit, which is valid until the next call, or io.EOF.
func (s *Stream) Next() (*Hit, error) { return nil, errPending }

// TermsRequest lists the tokens of a text field, or the values of any other.
type TermsRequest struct {
	Field  string
	Prefix string
	Interval
	// Pattern, if set, must find a match in the term.
	Pattern *regexp.Regexp
	// MinCount and MaxCount bound the documents that hold a term. A MaxCount of 0 is no bound.
	MinCount, MaxCount int64
	// ByCount puts the commonest first. Otherwise terms come in their own order.
	ByCount bool
	// Limit is at most MaxBuckets, which a negative one stands for.
	Limit int
}

// ListTerms returns terms as the keys of buckets, with the number of documents that hold each.
func ListTerms(ctx context.Context, request *TermsRequest, readers ...*Reader) ([]Bucket, error) {
	return nil, errPending
}

// Suggest returns the commonest completions of what a person has typed: words of a text field, whole
// values of any other. With no field it takes every text field.
func Suggest(ctx context.Context, field, prefix string, limit int, readers ...*Reader) ([]Bucket, error) {
	return nil, errPending
}

type (
	compiler struct{}
	node     interface{}
)

func (All) compile(*compiler) (node, error)           { return nil, errPending }
func (None) compile(*compiler) (node, error)          { return nil, errPending }
func (Match) compile(*compiler) (node, error)         { return nil, errPending }
func (Phrase) compile(*compiler) (node, error)        { return nil, errPending }
func (Term) compile(*compiler) (node, error)          { return nil, errPending }
func (Terms) compile(*compiler) (node, error)         { return nil, errPending }
func (IDs) compile(*compiler) (node, error)           { return nil, errPending }
func (Range) compile(*compiler) (node, error)         { return nil, errPending }
func (Exists) compile(*compiler) (node, error)        { return nil, errPending }
func (Prefix) compile(*compiler) (node, error)        { return nil, errPending }
func (Wildcard) compile(*compiler) (node, error)      { return nil, errPending }
func (Regexp) compile(*compiler) (node, error)        { return nil, errPending }
func (Fuzzy) compile(*compiler) (node, error)         { return nil, errPending }
func (Bool) compile(*compiler) (node, error)          { return nil, errPending }
func (DisMax) compile(*compiler) (node, error)        { return nil, errPending }
func (ConstantScore) compile(*compiler) (node, error) { return nil, errPending }
func (Boost) compile(*compiler) (node, error)         { return nil, errPending }
func (ByTerm) aggregator()                            {}
func (ByRange) aggregator()                           {}
func (ByInterval) aggregator()                        {}
func (ByDate) aggregator()                            {}
func (ByQuery) aggregator()                           {}
func (FieldStats) aggregator()                        {}
func (Cardinality) aggregator()                       {}
