package segment

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// trainCodec grows a table from single bytes. Each round codes the sample, and keeps the symbols
// and the joins of two neighbours that would save most.
func trainCodec(sample []byte) Codec {
	// The first rounds only have to find short, common symbols, and read a part of the sample.
	shares := []int{16, 16, 8, 8, 4, 1, 1}
	e, table := tabulate(nil)
	for _, share := range shares {
		e, table = tabulate(e.candidates(sample[:len(sample)/share]))
	}
	return newCodec(table)
}

type candidate struct {
	text string
	gain int
}

// candidates returns the best first. Symbols hold whole characters, but for the first two bytes of
// a rare one: a symbol that ended inside a character would spoil those that start with it.
func (e *encoder) candidates(sample []byte) []candidate {
	text, counts := string(sample), map[string]int{}
	for previous, at := 0, 0; at < len(text); {
		end := at + e.next(sample[at:]).length()
		_, size := utf8.DecodeRuneInString(text[at:])
		if size > end-at {
			counts[text[at:at+size]]++
			counts[text[at:at+2]]++
			end = at + size
		} else if end-at > 1 {
			counts[text[at:end]]++
		}
		if previous < at && end-previous <= symbolSize {
			counts[text[previous:end]]++
		}
		previous, at = at, end
	}
	var best []candidate
	for text, count := range counts {
		if count > 1 {
			best = append(best, candidate{text, (count - 1) * len(text)})
		}
	}
	slices.SortFunc(best, func(a, b candidate) int { return cmp.Or(b.gain-a.gain, strings.Compare(a.text, b.text)) })
	return best
}

// tabulate gives codes to the single bytes, and then to the candidates that find a place.
func tabulate(candidates []candidate) (*encoder, []byte) {
	e, table, code := new(encoder), make([]byte, tableSize), 0
	add := func(text []byte) {
		if code < codeCount && e.add(code, text) {
			table[lengthsAt+code] = byte(copy(table[code*symbolSize:], text))
			code++
		}
	}
	for b := range 256 {
		add([]byte{byte(b)})
	}
	for _, c := range candidates {
		add([]byte(c.text))
	}
	return e, table
}
