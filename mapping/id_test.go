package mapping

import (
	"math/rand/v2"
	"testing"
)

var idTemplates = []string{"{a}", "row-{a}!", "{a}:{b}", "{a}--{b}", "{_table}_{a}_{b}_", "{a}2{b}", "{a}的{b}", "{b}/{a}/{c}"}

func idRoot(t testing.TB, template string) *Root {
	return mustCompile(t, tables{}.with("my_item", "a varchar", "b varchar", "c varbinary"), Entity{Table: word("my_item"), ID: word(template)}, nil).Roots[0]
}

func TestAnIDLeadsBackToItsRow(t *testing.T) {
	pieces := []string{"", ":", "-", "_", "%", "%3A", "2", "25", "的", "/", "!", "%!", "x", "\xff", " "}
	random := rand.New(rand.NewPCG(5, 6))
	for _, template := range idTemplates {
		root := idRoot(t, template)
		for range 2000 {
			row := make(Row, len(root.Relation.Slots))
			for slot := range row {
				row[slot] = Value(pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))])
			}
			id, _ := root.ID.Render(row)
			back, ok := root.ID.Parse(id)
			if !ok {
				t.Fatalf("%s: %q of %q does not parse", template, id, row)
			}
			got, _ := back.AppendKey(nil, root.ID.Slots)
			if want, _ := row.AppendKey(nil, root.ID.Slots); string(got) != string(want) && id != rawIDPrefix {
				t.Fatalf("%s: %q of %q leads to %q", template, id, row, back)
			}
		}
	}
}

func FuzzParseID(f *testing.F) {
	var roots []*Root
	for _, template := range idTemplates {
		roots = append(roots, idRoot(f, template))
	}
	f.Add("a%3Ab:c")
	f.Add("%!ff.00")
	f.Fuzz(func(t *testing.T, id string) {
		for _, root := range roots {
			if row, ok := root.ID.Parse(id); ok {
				if again, _ := root.ID.Render(row); again != id {
					t.Errorf("%q parses to a row whose id is %q", id, again)
				}
			}
		}
	})
}

func FuzzParseTemplate(f *testing.F) {
	f.Add("{a}, {{b}} {c")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := parseTemplate(word(text)); err == nil && len(parsed.literals) != len(parsed.names)+1 {
			t.Errorf("%q gives %+v", text, parsed)
		}
	})
}
