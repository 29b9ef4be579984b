package segment

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"
)

const (
	sampleSize = 32 << 10
	// Sources that take fewer bytes than this in all would not pay for a sample.
	leastCompressed = 8 * sampleSize
)

// Codec compresses each source on its own against a sample of similar ones. Reading a document
// thus decodes no other, and a merge copies the sources of segments that share a sample as they are.
type Codec struct {
	sample []byte // in the form of s2.Dict.Bytes
	dict   *s2.Dict
}

// Codec returns what the segment's sources are compressed with, or nil if they are too few.
func (s *Segment) Codec() *Codec { return s.sources.codec }

// sampleCodec makes a codec from pieces of evenly spaced documents.
func sampleCodec(docs documentList, total int) *Codec {
	const longestPiece = 1 << 10
	pieces := sampleSize/min(total/docs.len()+1, longestPiece) + 1
	var sample, source []byte
	for doc := 0; doc < docs.len() && len(sample) < sampleSize; doc += max(docs.len()/pieces, 1) {
		stored, codec := docs.source(doc)
		source = codec.decode(source[:0], stored)
		sample = append(sample, source[:min(len(source), longestPiece)]...)
	}
	sample = append(sample, make([]byte, s2.MinDictSize)...)
	dict := s2.MakeDict(sample[:min(len(sample), sampleSize)], nil)
	return &Codec{sample: dict.Bytes(), dict: dict}
}

func (c *Codec) encode(dst, source []byte) []byte {
	if c == nil {
		return append(dst, source...)
	}
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(source)))
	return dst[:len(dst)+len(c.dict.Encode(dst[len(dst):], source))]
}

func (c *Codec) decode(dst, stored []byte) []byte {
	if c == nil {
		return append(dst, stored...)
	}
	size, err := s2.DecodedLen(stored)
	if err == nil {
		dst = slices.Grow(dst, size)
		_, err = c.dict.Decode(dst[len(dst):], stored)
	}
	if err != nil {
		panic(fmt.Errorf("%w: it changed after it was checked: %w", ErrDamaged, err))
	}
	return dst[:len(dst)+size]
}

func (c *Codec) equal(other *Codec) bool {
	return c == other || c != nil && other != nil && bytes.Equal(c.sample, other.sample)
}

type sources struct {
	codec   *Codec
	data    []byte
	offsets packed
}

func (s *sources) stored(doc uint32) []byte { return s.data[s.offsets.at(doc):s.offsets.at(doc+1)] }

func (s *sources) append(dst []byte, doc uint32) []byte { return s.codec.decode(dst, s.stored(doc)) }

func (s *sources) read(in section) {
	s.data, s.offsets = in.body, in.packed()
	if size := in.int(); size > 0 {
		sample := in.bytes()[:size]
		s.codec = &Codec{sample: sample, dict: s2.NewDict(sample)}
	}
}

// chooseCodec returns preferred if there is one and the sources are worth compressing.
func chooseCodec(docs documentList, preferred *Codec) *Codec {
	total := 0
	for doc := range docs.len() {
		stored, _ := docs.source(doc)
		total += len(stored)
	}
	switch {
	case total < leastCompressed:
		return nil
	case preferred != nil:
		return preferred
	}
	return sampleCodec(docs, total)
}

func writeSources(o *output, docs documentList, preferred *Codec) {
	codec := chooseCodec(docs, preferred)
	copyable := map[*Codec]bool{}
	offsets := make([]uint64, docs.len()+1)
	var source []byte
	for doc := range docs.len() {
		stored, from := docs.source(doc)
		same, known := copyable[from]
		if !known {
			same = from.equal(codec)
			copyable[from] = same
		}
		if same {
			o.buf = append(o.buf, stored...)
		} else {
			source = from.decode(source[:0], stored)
			o.buf = codec.encode(o.buf, source)
		}
		offsets[doc+1] = uint64(o.offset())
		o.spill()
	}
	writePacked(o, offsets)
	if codec == nil {
		o.note(0)
	} else {
		o.note(len(codec.sample))
		o.mark()
		o.write(codec.sample)
	}
	o.endSection()
}
