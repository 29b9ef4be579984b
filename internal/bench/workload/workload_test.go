package workload

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRowsAgreeWithTheSchemaAndHoldThePhrases(t *testing.T) {
	file := filepath.Join(t.TempDir(), "titles.txt")
	if err := os.WriteFile(file, []byte("\ufeff苹果发布\"新款\"手机\t3\r\n\r\nonly English\r\n北京今天下雨\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, options := range map[string]Options{"generated": {}, "real": {TextFile: file, Articles: true, Attributes: 2}} {
		t.Run(name, func(t *testing.T) {
			w, err := New(options)
			if err != nil {
				t.Fatal(err)
			}
			const rows = 50
			var titles string
			for id := 1; id <= rows; id++ {
				item := w.Item(id)
				if diff := cmp.Diff(item, w.Item(id)); diff != "" {
					t.Fatalf("a row is not a function of its id: %s", diff)
				}
				if item.Image == w.Revision(id, 1).Image {
					t.Errorf("an update left row %d as it was", id)
				}
				var source map[string]json.RawMessage
				if err := json.Unmarshal(item.AppendJSON(nil), &source); err != nil || len(source) != len(w.Schema().Fields) {
					t.Fatalf("%s does not fit the schema: %v", item.AppendJSON(nil), err)
				}
				titles += item.Title
			}
			r := rand.New(rand.NewPCG(1, 2))
			for range 100 {
				if phrase := w.Phrase(r, rows); !strings.Contains(titles, phrase) {
					t.Errorf("no title holds %q", phrase)
				}
			}
		})
	}
}

func TestPhrasesAreNeighboursInEitherLanguage(t *testing.T) {
	got := phrases(cut("Red wool socks, dry feet 智能手机 4G", map[string]bool{"智能": true, "手机": true}))
	if diff := cmp.Diff([]string{"wool socks", "dry feet", "feet 智能", "智能手机"}, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
