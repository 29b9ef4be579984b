package segment

import (
	"encoding/binary"
	"hash/crc32"
	"io"
)

// A section is a body, a descriptor and the descriptor's length. The descriptor is a list of
// varints that locates things in the body by offsets from its start, so a section can be written
// on its own and then placed anywhere.
type section struct {
	// body runs on to the end of the segment, so that a load of eight bytes never falls short.
	body       []byte
	descriptor []byte
}

func openSection(data []byte, from, to int) section {
	length := int(binary.LittleEndian.Uint32(data[to-4:]))
	return section{body: data[from:], descriptor: data[to-4-length : to-4]}
}

func (s *section) uint() uint64 {
	value, n := binary.Uvarint(s.descriptor)
	s.descriptor = s.descriptor[n:]
	return value
}

func (s *section) int() int { return int(s.uint()) }

// bytes returns the body from the place that output.mark noted.
func (s *section) bytes() []byte { return s.body[s.int():] }

// output writes sections, to memory or through to a file.
type output struct {
	buf        []byte
	descriptor []byte
	start      int   // of the open section
	sizes      []int // of the finished sections

	file     io.Writer // nil keeps everything in buf
	spilled  int
	checksum uint32
	err      error
}

// offset is the number of bytes in the open section's body.
func (o *output) offset() int { return o.spilled + len(o.buf) - o.start }

func (o *output) noteUint(value uint64) { o.descriptor = binary.AppendUvarint(o.descriptor, value) }

func (o *output) note(value int) { o.noteUint(uint64(value)) }

// mark notes where the next bytes of the body will be.
func (o *output) mark() { o.note(o.offset()) }

func (o *output) write(data []byte) {
	o.buf = append(o.buf, data...)
	o.spill()
}

// spill keeps the buffer of a file small. Whoever appends to buf calls it now and then.
func (o *output) spill() {
	const spillSize = 256 << 10
	if o.file != nil && len(o.buf) >= spillSize {
		o.flush()
	}
}

func (o *output) flush() {
	o.checksum = crc32.Update(o.checksum, castagnoli, o.buf)
	if o.err == nil {
		_, o.err = o.file.Write(o.buf)
	}
	o.spilled += len(o.buf)
	o.buf = o.buf[:0]
}

func (o *output) writeDescriptor() {
	o.buf = append(o.buf, o.descriptor...)
	o.buf = binary.LittleEndian.AppendUint32(o.buf, uint32(len(o.descriptor)))
	o.descriptor = o.descriptor[:0]
}

func (o *output) endSection() {
	o.writeDescriptor()
	o.adopt()
}

// adopt counts the bytes since the last section as one whole section.
func (o *output) adopt() {
	size := o.offset()
	o.sizes = append(o.sizes, size)
	o.start += size
}

// endSegment writes the directory of the sections, and the footer.
func (o *output) endSegment() {
	o.note(len(o.sizes))
	for _, size := range o.sizes {
		o.note(size)
	}
	o.writeDescriptor()
	o.buf = append(o.buf, magic...)
	o.buf = binary.LittleEndian.AppendUint32(o.buf, FormatVersion)
	o.buf = binary.LittleEndian.AppendUint32(o.buf, crc32.Update(o.checksum, castagnoli, o.buf))
	if o.file != nil {
		o.flush()
	}
}
