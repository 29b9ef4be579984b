package mapping

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// tables is a Catalog of made-up tables, for what does not depend on a server.
type tables map[TableName]*Table

// with adds a table of the database shop. Each column is "name type", and the first is the primary key.
func (c tables) with(name string, columns ...string) tables {
	table := &Table{Name: TableName{"shop", name}}
	for _, declared := range columns {
		column, kind, _ := strings.Cut(declared, " ")
		table.Columns = append(table.Columns, Column{Name: column, Type: kind, Length: 20})
	}
	table.Keys = []Key{{Name: "PRIMARY", Columns: []string{table.Columns[0].Name}, Unique: true}}
	c[table.Name] = table
	return c
}

func (c tables) cascading(child, column, parent string) tables {
	table := c[TableName{"shop", child}]
	table.ForeignKeys = append(table.ForeignKeys, ForeignKey{
		Columns: []string{column}, Parent: TableName{"shop", parent}, ParentColumns: []string{"id"}, OnDelete: Cascade,
	})
	return c
}

func (c tables) TableNames() ([]TableName, error) { return slices.Collect(maps.Keys(c)), nil }

func (c tables) Table(name TableName) (*Table, error) {
	if c[name] == nil {
		return nil, ErrNoTable
	}
	return c[name], nil
}

func (tables) Describe(TableName, Word) (Column, error) { return Column{Type: "text"}, nil }
func (tables) Charset(Word) (*Charset, error)           { return &Charset{}, nil }
func (tables) Zone(string) (*time.Location, error)      { return time.UTC, nil }
func (tables) Fold(name string) string                  { return name }

func word(text string) Word { return Word{text, Origin{"sluice.yaml", 7}} }

func define(entity Entity) *Definition {
	return &Definition{Database: "shop", Sources: []Entity{entity}}
}

func mustCompile(t testing.TB, c tables, entity Entity, kept *Shape) *Plan {
	t.Helper()
	plan, err := Compile(define(entity), c, kept)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}
