package index

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice/mapping"
	"sluice/search/analysis"
)

// shape is a kind of table to measure.
type shape struct {
	name   string
	rows   int
	fields []mapping.Field
	source func(w *writer, id int)
}

// writer draws dictionary words by Zipf's law, short ones most often.
type writer struct {
	*rand.Rand
	words []string
	out   []byte
}

func newWriter() *writer {
	w := &writer{Rand: rand.New(rand.NewPCG(1, 1))}
	d := analysis.CompileDictionary()
	for _, id := range w.Perm(d.Len()) {
		if word := d.Term(uint32(id)); len(w.words) < 60_000 && len(word) <= 3+3*min(len(w.words)/100, 1)+3*(len(w.words)/30_000) {
			w.words = append(w.words, word)
		}
	}
	return w
}

func (w *writer) printf(format string, args ...any) { w.out = fmt.Appendf(w.out, format, args...) }

func (w *writer) text(words int) string {
	const flatHead = 8
	var text strings.Builder
	for range words {
		text.WriteString(w.words[int(flatHead*math.Pow(float64(len(w.words))/flatHead, w.Float64()))-flatHead])
	}
	return text.String()
}

func (w *writer) date() string { return time.Unix(1.6e9+w.Int64N(1e8), 0).UTC().Format(time.RFC3339) }

func (w *writer) document(s *shape, id int) mapping.Document {
	w.out = nil
	s.source(w, id)
	return mapping.Document{ID: strconv.Itoa(id), Source: w.out}
}

// chunks returns the table in batches of the size that a snapshot has.
func (w *writer) chunks(s *shape) (chunks [][]mapping.Document) {
	for id, size := 1, math.MaxInt; id <= s.rows; id++ {
		if size >= 4<<20 {
			chunks, size = append(chunks, nil), 0
		}
		d := w.document(s, id)
		chunks[len(chunks)-1], size = append(chunks[len(chunks)-1], d), size+d.Size()
	}
	return chunks
}

var products = shape{
	name: "products", rows: 1_000_000,
	fields: []mapping.Field{
		{Name: "id", Type: mapping.Long}, {Name: "title", Type: mapping.Text}, {Name: "sell_point", Type: mapping.Text},
		{Name: "price", Type: mapping.Decimal, Precision: 10, Scale: 2}, {Name: "image", Type: mapping.String},
		{Name: "cid", Type: mapping.Long}, {Name: "created", Type: mapping.Date}, {Name: "updated", Type: mapping.Date},
	},
	source: func(w *writer, id int) {
		w.printf(`{"id":%d,"title":"brand%c %s X%d","sell_point":"%s","price":%d.%02d,`,
			id, 'a'+w.IntN(26), w.text(10), w.IntN(10_000), w.text(10), w.IntN(10_000), w.IntN(100))
		w.printf(`"image":"http://img.example/%016x.jpg","cid":%d,"created":"%s","updated":"%s"}`,
			w.Uint64(), w.IntN(1000), w.date(), w.date())
	},
}

var articles = shape{
	name: "articles", rows: 20_000,
	fields: []mapping.Field{{Name: "id", Type: mapping.Long}, {Name: "title", Type: mapping.Text}, {Name: "body", Type: mapping.Text}},
	source: func(w *writer, id int) {
		w.printf(`{"id":%d,"title":"%s","body":"%s"}`, id, w.text(10), w.text(500+w.IntN(3000)))
	},
}

func wideRows() shape {
	const groups = 25
	s := shape{name: "wide", rows: 100_000, fields: []mapping.Field{{Name: "id", Type: mapping.Long}}}
	for i := range groups {
		n := strconv.Itoa(i)
		s.fields = append(s.fields, mapping.Field{Name: "count" + n, Type: mapping.Long}, mapping.Field{Name: "date" + n, Type: mapping.Date},
			mapping.Field{Name: "state" + n, Type: mapping.String}, mapping.Field{Name: "name" + n, Type: mapping.Text, Exact: true})
	}
	s.source = func(w *writer, id int) {
		w.printf(`{"id":%d`, id)
		for i := range groups {
			w.printf(`,"count%d":%d,"date%[1]d":"%[3]s","state%[1]d":"s%[4]d","name%[1]d":"%[5]s"`, i, w.IntN(1000), w.date(), w.IntN(5), w.text(2))
		}
		w.printf("}")
	}
	return s
}

func load(b *testing.B, s *shape, chunks [][]mapping.Document) (*Index, string) {
	x, dir := create(b, &mapping.Schema{Fields: s.fields})
	for _, chunk := range chunks {
		write(b, x, chunk, nil, "{}")
	}
	must(b, x.Sync(b.Context()))
	return x, dir
}

func BenchmarkLoad(b *testing.B) {
	for _, s := range []shape{products, articles, wideRows()} {
		b.Run(s.name, func(b *testing.B) {
			chunks := newWriter().chunks(&s)
			b.SetBytes(int64(len(chunks)) << 22)
			var x *Index
			for b.Loop() {
				x, _ = load(b, &s, chunks)
			}
			size, segments := 0, snapshot(b, x).Segments
			for _, seg := range segments {
				size += seg.Bytes()
			}
			b.ReportMetric(float64(b.N*s.rows)/b.Elapsed().Seconds(), "rows/s")
			b.ReportMetric(float64(size)/float64(s.rows), "B/row")
			b.ReportMetric(float64(len(segments)), "segments")
		})
	}
}

func BenchmarkProducts(b *testing.B) {
	w := newWriter()
	x, dir := load(b, &products, w.chunks(&products))
	b.Run("source", func(b *testing.B) {
		s := snapshot(b, x)
		var source []byte
		for b.Loop() {
			seg := &s.Segments[w.IntN(len(s.Segments))]
			source = seg.AppendSource(source[:0], w.Uint32N(seg.Docs()))
		}
	})
	for _, size := range []int{1, 100, 5000} {
		b.Run(fmt.Sprint("update ", size), func(b *testing.B) {
			put := make([]mapping.Document, size)
			for b.Loop() {
				first := w.IntN(products.rows)
				for i := range put {
					put[i] = w.document(&products, (first+i*197)%products.rows)
				}
				write(b, x, put, nil, "")
				s, err := x.Snapshot()
				must(b, err)
				s.Close()
			}
		})
	}
	must(b, x.Close())
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			must(b, reopen(b, dir).Close())
		}
	})
}

func BenchmarkLoadRealTitles(b *testing.B) {
	samples := os.Getenv("SLUICE_SAMPLES")
	if samples == "" {
		b.Skip("SLUICE_SAMPLES is not set")
	}
	data, err := os.ReadFile(filepath.Join(samples, "thucnews_titles_dev.txt"))
	must(b, err)
	titles := strings.Split(string(data), "\n")
	s := shape{rows: 1_000_000, fields: articles.fields, source: func(w *writer, id int) {
		w.printf(`{"id":%d,"title":%q,"body":%q}`, id, titles[w.IntN(len(titles))], titles[w.IntN(len(titles))])
	}}
	chunks := newWriter().chunks(&s)
	for b.Loop() {
		load(b, &s, chunks)
	}
	b.ReportMetric(float64(b.N*s.rows)/b.Elapsed().Seconds(), "rows/s")
}
