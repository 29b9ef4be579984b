package segment

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"
	scorch "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"
)

// twin is the same records in a segment of ours and in one of zap, Bleve's own format.
type twin struct {
	records   []record
	ours, zap scorch.Segment
}

// givenWords is an analyser that yields its words whatever the text is.
type givenWords []string

func (words givenWords) Analyze([]byte) (tokens analysis.TokenStream) {
	for position, word := range words {
		tokens = append(tokens, &analysis.Token{Term: []byte(zapTerm(word)), Position: position})
	}
	return tokens
}

// zapTerm avoids the empty term, which zap's merge mishandles.
func zapTerm(word string) string { return "w" + word }

func newTwin(t *testing.T, records []record, codec Codec) twin {
	var docs []index.Document
	for _, r := range records {
		doc := document.NewDocument(r.ID)
		words := givenWords(r.values[wordsField])
		doc.AddField(document.NewTextFieldCustom("words", nil, nil, index.IndexField|index.IncludeTermVectors, words))
		doc.AddField(document.NewTextFieldWithIndexingOptions("source", nil, r.Source, index.StoreField))
		doc.AddIDField()
		doc.VisitFields(index.Field.Analyze)
		docs = append(docs, doc)
	}
	theirs, _, err := new(zap.ZapPlugin).New(docs)
	must(t, err)
	ours, _, err := Plugin{}.New([]index.Document{Carrier(build(records, codec))})
	must(t, err)
	return twin{records, ours, theirs}
}

type merging interface {
	Merge([]scorch.Segment, []*roaring.Bitmap, string, chan struct{}, scorch.StatsReporter) ([][]uint64, uint64, error)
	Open(string) (scorch.Segment, error)
}

func mergeAndOpen(t *testing.T, plugin merging, segments []scorch.Segment, deleted []*roaring.Bitmap) (scorch.Segment, [][]uint64) {
	path := filepath.Join(t.TempDir(), "merged.zap")
	newDocs, _, err := plugin.Merge(segments, deleted, path, nil, nil)
	must(t, err)
	merged, err := plugin.Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, merged.Close()) })
	return merged, newDocs
}

// mergeTwins deletes none, some or all of each input's documents, and merges the rest.
func mergeTwins(t *testing.T, g *generator, inputs []twin) (merged twin) {
	var ours, theirs []scorch.Segment
	var ourDeleted, theirDeleted []*roaring.Bitmap
	for _, in := range inputs {
		var ids []string
		percent := pick(g, 0, 0, 1, 50, 100)
		for _, r := range in.records {
			if g.IntN(100) < percent {
				ids = append(ids, r.ID)
			} else {
				merged.records = append(merged.records, r)
			}
		}
		deleted := func(s scorch.Segment) (docs *roaring.Bitmap) {
			if ids != nil {
				docs, _ = s.DocNumbers(ids)
			}
			return docs
		}
		ours, ourDeleted = append(ours, in.ours), append(ourDeleted, deleted(in.ours))
		theirs, theirDeleted = append(theirs, in.zap), append(theirDeleted, deleted(in.zap))
	}
	sortRecords(merged.records)
	var newDocs [][]uint64
	merged.zap, _ = mergeAndOpen(t, new(zap.ZapPlugin), theirs, theirDeleted)
	merged.ours, newDocs = mergeAndOpen(t, Plugin{}, ours, ourDeleted)
	for i, in := range inputs {
		for old, r := range in.records {
			if ourDeleted[i] == nil || !ourDeleted[i].ContainsInt(old) {
				same(t, "the id at a new number", merged.records[newDocs[i][old]].ID, r.ID)
			}
		}
	}
	return merged
}

func TestSegmentsEqualZapAndTheModel(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := newGenerator(seed)
			var twins []twin
			for range 3 {
				var codec Codec
				for range 1 + g.IntN(4) {
					tw := newTwin(t, g.records(pick(g, 1, 2, 17, BlockSize, BlockSize+1, 300, 1500)), codec)
					tw.check(t, g)
					twins, codec = append(twins, tw), pick(g, Codec{}, Of(tw.ours).Codec())
				}
				g.Shuffle(len(twins), func(i, j int) { twins[i], twins[j] = twins[j], twins[i] })
				kept := g.IntN(len(twins)) / 2
				merged := mergeTwins(t, g, twins[kept:])
				merged.check(t, g)
				if twins = twins[:kept]; len(merged.records) > 0 {
					twins = append(twins, merged)
				}
			}
		})
	}
}

func (tw *twin) check(t *testing.T, g *generator) {
	s := Of(tw.ours)
	checkModel(t, g, s, tw.records)
	same(t, "count", tw.ours.Count(), tw.zap.Count())
	if len(tw.records) == 0 {
		return
	}
	ourDocs := tw.checkStored(t)

	dictionary, err := tw.zap.Dictionary("words")
	must(t, err)
	theirTerms := dictionary.AutomatonIterator(nil, nil, nil)
	for text, term := range s.Terms(wordsField).Range(nil, nil, nil) {
		theirs, err := theirTerms.Next()
		must(t, err)
		same(t, "term", zapTerm(string(text)), theirs.Term)
		same(t, "documents of a term", uint64(term.Docs), theirs.Count)
		found, _ := s.Terms(wordsField).Find(text)
		same(t, "the term that is looked up", found, term)
		checkPostings(t, g, term, zapPostings(t, dictionary, theirs.Term, ourDocs))
	}
	if extra, _ := theirTerms.Next(); extra != nil {
		t.Fatalf("zap also has the term %q", extra.Term)
	}
}

// checkStored returns our number for each of zap's documents.
func (tw *twin) checkStored(t *testing.T) []uint32 {
	s, ourDocs := Of(tw.ours), make([]uint32, tw.zap.Count())
	for theirs := range tw.zap.Count() {
		id, err := tw.zap.DocID(theirs)
		must(t, err)
		ourDocs[theirs], _ = s.Find(string(id))
		stored := map[string]string{}
		must(t, tw.zap.VisitStoredFields(theirs, func(field string, _ byte, value []byte, _ []uint64) bool {
			stored[field] = string(value)
			return true
		}))
		same(t, "stored id", string(s.ID(ourDocs[theirs])), stored["_id"])
		same(t, "stored source", string(s.AppendSource(nil, ourDocs[theirs])), stored["source"])
	}
	return ourDocs
}

type posting struct {
	doc       uint32
	positions []uint32
}

func zapPostings(t *testing.T, dictionary scorch.TermDictionary, term string, ourDocs []uint32) (postings []posting) {
	list, err := dictionary.PostingsList([]byte(term), nil, nil)
	must(t, err)
	for all := list.Iterator(true, true, true, nil); ; {
		next, err := all.Next()
		if must(t, err); next == nil {
			slices.SortFunc(postings, func(a, b posting) int { return int(a.doc) - int(b.doc) })
			return postings
		}
		p := posting{doc: ourDocs[next.Number()]}
		for _, location := range next.Locations() {
			p.positions = append(p.positions, uint32(location.Pos()))
		}
		postings = append(postings, p)
	}
}

func checkPostings(t *testing.T, g *generator, term Term, want []posting) {
	var p Postings
	p.Reset(term)
	same(t, "blocks", p.Blocks(), (len(want)+BlockSize-1)/BlockSize)
	for _, block := range g.Perm(p.Blocks()) {
		docs := p.Load(block)
		same(t, "postings in a block", len(docs), min(BlockSize, len(want)-block*BlockSize))
		for i, doc := range docs {
			w := want[block*BlockSize+i]
			freq, norm := uint32(len(w.positions)), term.terms.norms[doc]
			same(t, "document", doc, w.doc)
			same(t, "frequency", p.Freq(i), freq)
			sameList(t, "positions", p.Positions(i, nil), w.positions)
			same(t, "the block sought", p.Seek(g.IntN(block+1), doc), block)
			same(t, "bounded by its block", bounds(p.Impacts(block), freq, norm), true)
			same(t, "bounded by its term", bounds(p.TermImpacts(), freq, norm), true)
		}
	}
	same(t, "the block past the end", p.Seek(0, p.Last(p.Blocks()-1)+1), p.Blocks())
}

func bounds(m Impacts, freq uint32, norm byte) bool {
	for i := range freqClasses {
		if most, least := m.Pair(i); most >= freq && least <= norm {
			return true
		}
	}
	return false
}
