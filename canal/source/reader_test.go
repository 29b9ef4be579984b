package source

import (
	"errors"
	"strings"
	"testing"

	"sluice/internal/testbed"
	"sluice/mapping"
)

func TestLargeDocumentsComeAFewAtATime(t *testing.T) {
	db := testbed.SharedMySQL(t).NewDatabase(t)
	db.Run(`CREATE TABLE item (id INT PRIMARY KEY, n INT); INSERT INTO item SELECT n, 1000000 FROM ` + numbers(2) + ` WHERE n < 40`)
	reader, plan := readerOf(t, db, mapping.Entity{
		Table:  mapping.Word{Text: "item"},
		Fields: []mapping.FieldRule{{Name: mapping.Word{Text: "body"}, SQL: mapping.Word{Text: "REPEAT('x', n)"}}},
	})
	all := Range{Root: plan.Roots[0]}
	if _, err := reader.Range(t.Context(), all); !errors.Is(err, ErrTooMuch) {
		t.Fatalf("reading 40 MB at once gave %v", err)
	}
	ids, err := reader.RangeIDs(t.Context(), all)
	if err != nil || len(ids) != 40 {
		t.Fatalf("%d ids, %v", len(ids), err)
	}
	for len(ids) > 0 {
		outcomes, err := reader.Documents(t.Context(), ids)
		if err != nil || len(outcomes) > readBudget/1000000 {
			t.Fatalf("%d outcomes, %v", len(outcomes), err)
		}
		for i, outcome := range outcomes {
			if outcome.ID != ids[i] || len(outcome.Source) < 1000000 {
				t.Fatalf("id %s gave %s, of %d bytes", ids[i], outcome.ID, len(outcome.Source))
			}
		}
		ids = ids[len(outcomes):]
	}
}

func TestARowThatBreaksTheUsersSQLIsRejectedAlone(t *testing.T) {
	db := testbed.SharedMySQL(t).NewDatabase(t)
	db.Run(`CREATE TABLE item (id INT PRIMARY KEY, stock INT UNSIGNED); INSERT INTO item VALUES (1, 5), (2, 0), (3, 9)`)
	reader, _ := readerOf(t, db, mapping.Entity{Table: mapping.Word{Text: "item"}, Where: mapping.Word{Text: "stock - 1 > 0"}, AllColumns: true})
	for ids := []string{"1", "2", "3"}; len(ids) > 0; {
		outcomes, err := reader.Documents(t.Context(), ids)
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range outcomes {
			if bad := o.ID == "2"; o.Rejected != bad || (o.Source == nil) != bad || strings.Contains(o.Reason, "out of range") != bad {
				t.Errorf("row %s gave %s, %q", o.ID, o.Source, o.Reason)
			}
		}
		ids = ids[len(outcomes):]
	}
}

func TestAnIDIsNeverSQL(t *testing.T) {
	db := testbed.SharedMySQL(t).NewDatabase(t)
	db.Run(`CREATE TABLE item (a INT, b VARCHAR(20), c DATE, PRIMARY KEY (a, b, c)); INSERT INTO item VALUES (1, 'x'' OR ''1', '2024-03-01')`)
	reader, _ := readerOf(t, db, mapping.Entity{Table: mapping.Word{Text: "item"}, AllColumns: true})
	ids := []string{"1:x' OR '1:2024-03-01", "1 OR 1:x:2024-03-01", "1:x:2024-03-01' OR '1", `1:\:2024-03-01`, "%!3129.78.27"}
	outcomes, err := reader.Documents(t.Context(), ids)
	if err != nil {
		t.Fatal(err)
	}
	for i, o := range outcomes {
		if (o.Source != nil) != (i == 0) {
			t.Errorf("id %q gave %s", o.ID, o.Source)
		}
	}
}
