package segment

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// packed is an array of integers that all take the same number of bits, lowest bit first.
type packed struct {
	data  []byte
	width uint
	mask  uint64
}

func (s *section) packed() packed {
	width := uint(s.int())
	return packed{width: width, mask: 1<<width - 1, data: s.bytes()}
}

func (p *packed) at(i uint32) uint64 {
	bit := uint(i) * p.width
	return binary.LittleEndian.Uint64(p.data[bit>>3:]) >> (bit & 7) & p.mask
}

// gather sets dst[i] to the integer at places[i]. They must fit in 32 bits. No step waits for another,
// so the processor fetches many at once.
func (p *packed) gather(dst, places []uint32) {
	data, width, mask := p.data, p.width, uint32(p.mask)
	dst = dst[:len(places)]
	for i, place := range places {
		bit := uint(place) * width
		at := bit >> 3
		dst[i] = uint32(binary.LittleEndian.Uint64(data[at:at+8:at+8])>>(bit&7)) & mask
	}
}

// read fills dst with the integers from index from on. They must fit in 32 bits.
func (p *packed) read(dst []uint32, from uint32) { unpack(dst, p.data, uint(from)*p.width, p.width) }

// unpack fills dst with the integers that start at the given bit of data.
func unpack(dst []uint32, data []byte, bit, width uint) {
	if width == 0 {
		clear(dst)
		return
	}
	width &= 63 // spares each shift a test
	mask := uint64(1)<<width - 1
	// One load gives 57 sound bits, which is four narrow integers.
	for ; width <= 14 && len(dst) >= 4; dst = dst[4:] {
		a := binary.LittleEndian.Uint64(data[bit>>3:]) >> (bit & 7)
		b := a >> width
		c := b >> width
		d := c >> width
		dst[0], dst[1], dst[2], dst[3] = uint32(a&mask), uint32(b&mask), uint32(c&mask), uint32(d&mask)
		bit += 4 * width
	}
	for i := range dst {
		dst[i] = uint32(binary.LittleEndian.Uint64(data[bit>>3:]) >> (bit & 7) & mask)
		bit += width
	}
}

// widthOf returns the bits that each of the values needs.
func widthOf[T uint32 | uint64](values []T) uint {
	var all T
	for _, value := range values {
		all |= value
	}
	// A wider integer could straddle nine bytes, unless it takes exactly eight.
	if width := uint(bits.Len64(uint64(all))); width <= 57 {
		return width
	}
	return 64
}

func packedSize(count int, width uint) int { return (count*int(width) + 7) / 8 }

// appendPacked appends the values, padded to a whole byte.
func appendPacked[T uint32 | uint64](dst []byte, values []T, width uint) []byte {
	if width == 0 {
		return dst
	}
	at, end := len(dst), len(dst)+packedSize(len(values), width)
	dst = slices.Grow(dst, end+8-at)[:end+8]
	var word uint64
	var used uint // bits of word, which is under eight between values
	for _, value := range values {
		word |= uint64(value) << (used & 7)
		binary.LittleEndian.PutUint64(dst[at:], word)
		used += width
		at, word, used = at+int(used/8), word>>(used&^7), used&7
	}
	return dst[:end]
}

// writePacked writes an array for section.packed to read.
func writePacked[T uint32 | uint64](o *output, values []T) {
	const piece = 8 << 10 // a multiple of eight values ends on a byte
	width := widthOf(values)
	o.note(int(width))
	o.mark()
	for part := range slices.Chunk(values, piece) {
		o.buf = appendPacked(o.buf, part, width)
		o.spill()
	}
}

// resized returns a slice of n elements with any content, in s's memory if that is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
