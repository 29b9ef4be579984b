package segment

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The fields of the documents under test.
const (
	wordsField = iota
	stringField
	stringsField
	numberField
	numbersField
	fieldCount
)

var kinds = [fieldCount]Kind{Words, Strings, Strings, Numbers, Numbers}

// record is a document with the values of each field. Numbers are their eight bytes.
type record struct {
	Document
	values [fieldCount][]string
}

// generator draws a different kind of data for each seed.
type generator struct {
	*rand.Rand
	vocabulary, length int
	numberStep         uint64
	nextID             int
	id                 func(n int) string
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.vocabulary, g.length = pick(g, 3, 40, 3000), pick(g, 1, 8, 40)
	g.numberStep = pick[uint64](g, 1, 1e6, 1<<55+1, 0x9e3779b97f4a7c15)
	g.id = pick(g, strconv.Itoa, func(n int) string {
		return strconv.FormatUint(uint64(n)*0x9e3779b97f4a7c15>>(n%20), 36) + "-" + strconv.Itoa(n)
	})
	return g
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

var oddDigits = strings.NewReplacer("0", "", "2", "\x00")

// key favours what could trip a dictionary: shared prefixes, lengths around eight, zeros and 0xff.
func (g *generator) key() string {
	n := g.IntN(1 + g.IntN(g.vocabulary))
	prefixes := []string{"", "a", "a\x00", "手机", "1234567", "12345678", "\xff\xff", strings.Repeat("long", 40)}
	return prefixes[n%len(prefixes)] + oddDigits.Replace(strconv.FormatInt(int64(n/len(prefixes)), 5))
}

func numberKey(number uint64) string { return string(binary.BigEndian.AppendUint64(nil, number)) }

func (g *generator) number() string { return numberKey(uint64(g.IntN(g.vocabulary)) * g.numberStep) }

func (g *generator) value(kind Kind) string {
	if kind == Numbers {
		return g.number()
	}
	return g.key()
}

func (g *generator) records(count int) []record {
	records := make([]record, count)
	for i := range records {
		r := &records[i]
		g.nextID++
		r.ID, r.Hash, r.Version = g.id(g.nextID), g.Uint64(), g.Uint64()>>g.IntN(64)
		words := g.IntN(g.length + 1)
		if g.IntN(300) == 0 {
			words = 700
		}
		for f, n := range [fieldCount]int{words, min(g.IntN(9), 1), g.IntN(4), 1, g.IntN(4)} {
			for range n {
				r.values[f] = append(r.values[f], g.value(kinds[f]))
			}
		}
		r.Source = fmt.Appendf(nil, "%q", r.values[:g.IntN(fieldCount)])
	}
	sortRecords(records)
	return records
}

func sortRecords(records []record) {
	slices.SortFunc(records, func(a, b record) int { return cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID)) })
}

func build(records []record, codec Codec) *Segment {
	docs, fields := make([]Document, len(records)), make([]Field, fieldCount)
	for i, r := range records {
		docs[i] = r.Document
	}
	for f, kind := range kinds {
		fields[f] = Field{Kind: kind, Fill: []func(*Inverter){fill(records, f, 0, len(records))}}
	}
	if cut := len(records) / 3; len(records)%2 == 1 {
		fields[wordsField].Fill = []func(*Inverter){fill(records, wordsField, 0, cut), fill(records, wordsField, cut, len(records))}
	}
	return Build(docs, fields, codec)
}

func fill(records []record, f, first, end int) func(*Inverter) {
	return func(v *Inverter) {
		for doc := uint32(first); doc < uint32(end); doc++ {
			for position, value := range records[doc].values[f] {
				switch kinds[f] {
				case Words:
					v.AddWord(doc, []byte(value), uint32(position))
					v.SetLength(doc, position+1)
				case Strings:
					v.AddString(doc, []byte(value))
				case Numbers:
					v.AddNumber(doc, binary.BigEndian.Uint64([]byte(value)))
				}
			}
		}
	}
}

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	if got != want {
		t.Helper()
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

func sameList[T comparable](t *testing.T, what string, got, want []T) {
	if !slices.Equal(got, want) {
		t.Helper()
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

// checkModel compares all that zap cannot vouch for with the records themselves.
func checkModel(t *testing.T, g *generator, s *Segment, records []record) {
	must(t, verify(s.Content(), int64(s.Bytes())))
	checkDocuments(t, s, records)
	checkNorms(t, s.Terms(wordsField), records)
	for f, kind := range kinds {
		if kind != Words {
			checkColumn(t, g, s.Column(f), records, f, "")
		}
		if prefix := g.key(); kind == Strings {
			checkColumn(t, g, s.Column(f).Within([]byte(prefix)), records, f, prefix)
		}
	}
}

func checkDocuments(t *testing.T, s *Segment, records []record) {
	same(t, "documents", s.Docs(), uint32(len(records)))
	var sum uint64
	for i, r := range records {
		doc, found := s.Find(r.ID)
		same(t, "found "+r.ID, found && doc == uint32(i), true)
		same(t, "id", string(s.ID(doc)), r.ID)
		same(t, "source", string(s.AppendSource([]byte("x"), doc)), "x"+string(r.Source))
		same(t, "hash", s.Hash(doc), r.Hash)
		same(t, "version", s.Version(doc), r.Version)
		sum += r.Hash

		absent := r.ID[:len(r.ID)-1] + "."
		want, _ := slices.BinarySearchFunc(records, absent, func(r record, id string) int { return CompareIDs(r.ID, id) })
		doc, found = s.Find(absent)
		same(t, "the place of "+absent, !found && doc == uint32(want), true)
	}
	same(t, "hash sum", s.HashSum(), sum)
}

func checkNorms(t *testing.T, terms *Terms, records []record) {
	norms := make([]byte, len(records))
	var docs uint32
	var total uint64
	for doc, r := range records {
		if length := len(r.values[wordsField]); length > 0 {
			norms[doc] = Norm(length)
			docs, total = docs+1, total+uint64(Length(norms[doc]))
		}
	}
	sameList(t, "norms", terms.Norms(), norms)
	same(t, "documents with words", terms.Docs(), docs)
	same(t, "total length", terms.TotalLength(), total)
}

func checkColumn(t *testing.T, g *generator, c *Column, records []record, f int, prefix string) {
	docsOf, keysOf := map[string][]uint32{}, make([][]string, len(records))
	for doc, r := range records {
		for _, value := range slices.Sorted(slices.Values(r.values[f])) {
			if key, ok := strings.CutPrefix(value, prefix); ok {
				docsOf[key], keysOf[doc] = append(docsOf[key], uint32(doc)), append(keysOf[doc], key)
			}
		}
	}
	keys := slices.Sorted(maps.Keys(docsOf))
	checkKeys(t, g, c, keys)
	for ordinal, key := range keys {
		first := c.Rank(uint32(ordinal))
		docs := make([]uint32, c.Rank(uint32(ordinal)+1)-first)
		c.ReadDocs(docs, first)
		sameList(t, "documents by rank", docs, docsOf[key])
	}

	first, end := g.Uint32N(c.Len()+1), g.Uint32N(c.Len()+1)
	var all, inRange, singles []uint32
	for doc := range uint32(len(records)) {
		ordinals := c.AppendOrdinals(nil, doc)
		var got []string
		for _, ordinal := range ordinals {
			got = append(got, keys[ordinal])
		}
		sameList(t, "a document's keys", got, keysOf[doc])
		if slices.ContainsFunc(ordinals, func(o uint32) bool { return first <= o && o < end }) {
			inRange = append(inRange, doc)
		}
		all, singles = append(all, doc), append(singles, append(ordinals, Missing)[0])
	}
	if !c.Multi() {
		got := make([]uint32, len(all))
		c.Gather(got, all)
		sameList(t, "gathered ordinals", got, singles)
		same(t, "complete", c.Complete(), !slices.Contains(singles, Missing))
	}
	sameList(t, "filtered documents", c.Filter(all, first, end), inRange)
}

func checkKeys(t *testing.T, g *generator, c *Column, keys []string) {
	same(t, "distinct keys", c.Len(), uint32(len(keys)))
	first := g.Uint32N(c.Len() + 1)
	var listed []string
	for ordinal, key := range c.Keys(first, c.Len(), nil) {
		same(t, "key by ordinal", string(c.AppendKey([]byte("x"), ordinal)), "x"+string(key))
		listed = append(listed, string(key))
	}
	sameList(t, "keys", listed, keys[first:])
	for _, key := range append(keys, "") {
		for _, probe := range []string{key, key + "\x00", key[:g.IntN(len(key)+1)], g.key(), g.number()} {
			want, wantFound := slices.BinarySearch(keys, probe)
			if got, found := c.Search([]byte(probe)); got != uint32(want) || found != wantFound {
				t.Fatalf("Search(%q) = %d, %v; want %d, %v", probe, got, found, want, wantFound)
			}
		}
	}
}
