package segment

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestBitmapAgreesWithTheBlocks(t *testing.T) {
	const docs = 20_011
	random := rand.New(rand.NewPCG(1, 1))
	documents := make([]Document, docs)
	for i := range documents {
		documents[i].ID = strconv.Itoa(i)
	}
	oneIn := []int{1, 2, 30, 34, 300}
	s := Build(documents, []Field{{Kind: Words, Fill: []func(*Inverter){func(to *Inverter) {
		for doc := range uint32(docs) {
			for _, n := range oneIn {
				if random.IntN(n) == 0 {
					to.AddWord(doc, []byte(strconv.Itoa(n)), 0)
				}
			}
			to.SetLength(doc, 1)
		}
	}}}}, Codec{})

	var p Postings
	for _, n := range oneIn {
		term, _ := s.Terms(0).Find([]byte(strconv.Itoa(n)))
		p.Reset(term)
		bitmap := p.Bitmap()
		if dense := n <= docsPerDensePosting; dense != (bitmap != nil) {
			t.Fatalf("a term in one document of %d: has a bitmap is %v", n, !dense)
		} else if !dense {
			continue
		}
		var want, all []uint32
		for block := range p.Blocks() {
			want = append(want, p.Load(block)...)
		}
		set := make([]uint64, (docs+63)/64)
		bitmap.AddTo(set[:7], 0)
		bitmap.AddTo(set[7:], 7)
		for doc := range uint32(docs) {
			place, has := slices.BinarySearch(want, doc)
			if rank, found := bitmap.Rank(doc); rank != place || found != has || has != (set[doc/64]>>(doc%64)&1 == 1) {
				t.Fatalf("one in %d: document %d has rank %d, %v; want %d, %v", n, doc, rank, found, place, has)
			}
			all = append(all, doc)
		}
		if !slices.Equal(bitmap.Keep(all), want) || bitmap.CountIn(set) != term.Docs {
			t.Errorf("one in %d: Keep or CountIn disagrees with the blocks", n)
		}
	}
}
