package analysis

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	_ "github.com/go-ego/gse" // for its word lists
)

// gse offers its word lists only through a loader that takes seconds and 200 MB, and that links its
// 24 MB Japanese list as well. So they are read in place. A test pins their content.
var (
	//go:linkname simplifiedList github.com/go-ego/gse.zhS
	simplifiedList string
	//go:linkname traditionalList github.com/go-ego/gse.zhT
	traditionalList string
)

// NoID is the ID of a token that the Dictionary lacks.
const NoID = math.MaxUint32

// Dictionary is gse's simplified and traditional Chinese words, with their frequencies. Words are
// numbered from zero in the order of their bytes. It is safe for concurrent use.
type Dictionary struct {
	header *tableHeader
	trie
	costs  []float32 // minus the logarithm of each word's probability
	starts []uint32  // of each word in text, then the end of the last
	text   []byte
}

// Len returns the number of words, which is above every ID but NoID.
func (d *Dictionary) Len() int { return len(d.costs) }

// Term returns the word that has the given ID.
func (d *Dictionary) Term(id uint32) string {
	start, end := d.starts[id], d.starts[id+1]
	return unsafe.String(&d.text[start], end-start)
}

// CompileDictionary returns the dictionary without a cache on disk. The first call builds it on the
// heap; a program that is started often should call LoadDictionary.
func CompileDictionary() *Dictionary { return compiledOnce() }

var compiledOnce = sync.OnceValue(func() *Dictionary { return viewTable(compileTable()) })

type listEntry struct {
	word      string
	frequency uint32
	line      uint32
}

// readLists returns the folded words in order. As in gse, a word's first entry counts, a word met
// only once is left out, and every single character has the least frequency.
func readLists() []listEntry {
	const leastFrequency = 2
	entries := make([]listEntry, 0, strings.Count(simplifiedList, "\n")+strings.Count(traditionalList, "\n")+2)
	for _, list := range []string{simplifiedList, traditionalList} {
		for line := range strings.Lines(list) {
			word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			count, _, _ := strings.Cut(rest, " ")
			frequency, err := strconv.ParseUint(count, 10, 32)
			if err != nil || frequency < leastFrequency {
				continue
			}
			if utf8.RuneCountInString(word) == 1 {
				frequency = leastFrequency
			}
			if strings.ContainsFunc(word, func(r rune) bool { return r < 0x4E00 || r > 0x9FFF }) {
				word = Fold(word)
			}
			entries = append(entries, listEntry{word, uint32(frequency), uint32(len(entries))})
		}
	}
	slices.SortFunc(entries, func(a, b listEntry) int {
		return cmp.Or(strings.Compare(a.word, b.word), cmp.Compare(a.line, b.line))
	})
	return slices.CompactFunc(entries, func(a, b listEntry) bool { return a.word == b.word })
}

// compileTable builds the dictionary in the form that its cache file has.
func compileTable() []byte {
	entries := readLists()
	var edges, textBytes int
	var total float64
	previous := ""
	for _, e := range entries {
		edges += charactersAfterPrefix(previous, e.word)
		textBytes += len(e.word)
		total += float64(e.frequency)
		previous = e.word
	}

	table := newTable(edges, len(entries), textBytes)
	d := viewTable(table)
	d.header.unknownCost = float32(math.Log(total))
	for id, e := range entries {
		d.costs[id] = float32(math.Log(total / float64(e.frequency)))
		d.starts[id+1] = d.starts[id] + uint32(copy(d.text[d.starts[id]:], e.word))
	}
	// Common words go in first, so that they are found at the first probe.
	const commonFrequency = 20
	for _, common := range []bool{true, false} {
		for id, e := range entries {
			if common == (e.frequency >= commonFrequency) {
				d.insert(e.word, uint32(id))
			}
		}
	}
	d.header.checksum = checksum(table)
	return table
}

// charactersAfterPrefix counts the characters of word that follow what it shares with previous.
func charactersAfterPrefix(previous, word string) int {
	for at, char := range word {
		if !strings.HasPrefix(previous, word[:at+utf8.RuneLen(char)]) {
			return utf8.RuneCountInString(word[at:])
		}
	}
	return 0
}
