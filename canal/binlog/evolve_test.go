package binlog

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sluice/canal/source"
	"sluice/internal/testbed"
	"sluice/mapping"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func columnNames(table *mapping.Table) (names []string) {
	for _, column := range table.Columns {
		names = append(names, column.Name)
	}
	return names
}

func randomClause(random *rand.Rand, names []string) string {
	pick := func() string { return names[random.IntN(len(names))] }
	fresh := fmt.Sprint("c", random.IntN(12))
	place := []string{"", " FIRST", " AFTER " + pick(), " AFTER " + fmt.Sprint("c", random.IntN(12))}[random.IntN(4)]
	return []string{
		"ADD " + fresh + " INT" + place,
		"DROP " + pick(),
		"MODIFY " + pick() + " INT" + place,
		"CHANGE " + pick() + " " + fresh + " INT" + place,
	}[random.IntN(4)]
}

// Rows are decoded by position, so a harmless ALTER must leave the columns just where the server puts them.
func TestEvolveAgreesWithTheServer(t *testing.T) {
	server := testbed.SharedMySQL(t)
	db := server.NewDatabase(t)
	db.Run("CREATE TABLE item (id INT PRIMARY KEY, c1 INT, c2 INT, c3 INT) ENGINE=MEMORY")
	reader, err := source.Connect(t.Context(), source.Config{Addresses: []string{server.Address}, User: server.User, Password: server.Password})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	describe := func() *mapping.Table {
		table, err := reader.Table(t.Context(), plainName(db.Name, "item"))
		if err != nil {
			t.Fatal(err)
		}
		return table
	}
	relation := &mapping.Relation{Slots: []*mapping.Column{{Name: "id"}}}

	random, table, followed := rand.New(rand.NewPCG(3, 4)), describe(), 0
	for range 200 {
		clauses := make([]string, 1+random.IntN(3))
		for i := range clauses {
			clauses[i] = randomClause(random, append(columnNames(table), "c0"))
		}
		sql := "ALTER TABLE item " + strings.Join(clauses, ", ")
		if strings.Contains(sql, "DROP id") || strings.Contains(sql, "CHANGE id") {
			continue
		}
		if _, err := db.ExecContext(t.Context(), sql); err != nil {
			continue // it names a column that is not there, or one that is
		}
		evolved, harmless := classify(sql, db.Name, plainName).ddl.Evolve(table, relation)
		if table = describe(); !harmless {
			continue
		}
		followed++
		if strings.Contains(sql, "MODIFY id") || !slices.Equal(columnNames(evolved), columnNames(table)) {
			t.Fatalf("%s gave %v, and the server has %v", sql, columnNames(evolved), columnNames(table))
		}
	}
	if followed < 20 {
		t.Errorf("only %d statements were found harmless", followed)
	}
}

func TestAnAlterThatBreaksTheParserIsNotHarmless(t *testing.T) {
	sql := "ALTER TABLE item ADD ratio DOUBLE DEFAULT 0." + strings.Repeat("3", 200)
	if _, harmless := classify(sql, "shop", plainName).ddl.Evolve(&mapping.Table{}, &mapping.Relation{}); harmless {
		t.Error("a statement that was not parsed counts as harmless")
	}
}
