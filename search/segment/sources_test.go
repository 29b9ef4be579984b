package segment

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

func rows(format string) (docs []Document) {
	for n := range 5000 {
		docs = append(docs, Document{ID: fmt.Sprintf("%.1s%05d", format[2:], n), Source: fmt.Appendf(nil, format, n, n*n)})
	}
	return docs
}

const (
	phoneRow = `{"title":"红米手机 %d 全网通","price":%d,"image":"http://example.com/phones/"}` + "\x00\x00"
	bookRow  = `{"author":"Someone %d","pages":%d,"summary":"the quick brown fox jumps over"}`
)

func TestEachSourceTakesItsShortestForm(t *testing.T) {
	docs := rows(phoneRow)
	docs[1].Source = make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(docs[1].Source) // never fails
	docs[2].Source = bytes.Repeat(docs[2].Source, 100)
	docs[3].Source = nil
	s := Build(docs, nil, Codec{})
	for doc, form := range []byte{codedSource, plainSource, s2Source, plainSource} {
		same(t, "form", s.sources.at(uint32(doc)).form, form)
		same(t, "source", string(s.AppendSource(nil, uint32(doc))), string(docs[doc].Source))
	}
	if coded, plain := len(s.sources.at(4000).data), len(docs[4000].Source); 3*coded > plain {
		t.Errorf("%d bytes were coded in %d", plain, coded)
	}
}

func TestAMergeRecodesTheSourcesOfOtherCodecs(t *testing.T) {
	books, phones := rows(bookRow), rows(phoneRow)
	inputs := []Input{{Segment: Build(books, nil, Codec{})}, {Segment: Build(phones, nil, Codec{})}}
	same(t, "one codec", inputs[0].Codec() == inputs[1].Codec(), false)
	merged := Merge(inputs)
	for doc, d := range append(books, phones...) {
		same(t, "source", string(merged.AppendSource(nil, uint32(doc))), string(d.Source))
	}
}

func FuzzCodec(f *testing.F) {
	sample := sampleSources(newDocuments(rows(phoneRow)))
	for size := range 40 {
		f.Add(sample[size : 3*size])
	}
	codec := trainCodec(sample)
	e := newEncoder(codec)
	f.Fuzz(func(t *testing.T, text []byte) {
		coded := e.encode(nil, text)
		stored := storedSource{form: codedSource, data: append(coded, "what follows"...)[:len(coded)], codec: codec}
		same(t, "text", string(stored.appendText([]byte("x"))), "x"+string(text))
	})
}
