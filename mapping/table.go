package mapping

import (
	"slices"
	"strings"
)

// TableName is a table's full name, spelled as the server spells it.
type TableName struct {
	Database string `json:"database"`
	Table    string `json:"table"`
}

func (n TableName) String() string { return n.Database + "." + n.Table }

// SQL returns the name as a statement spells it.
func (n TableName) SQL() string { return Quote(n.Database) + "." + Quote(n.Table) }

// Quote spells an identifier for a statement.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Table is a table's definition at one moment. It is never changed once it has been shared.
type Table struct {
	Name    TableName `json:"-"`
	Columns []Column  `json:"columns"`
	// Keys has the primary key first.
	Keys        []Key        `json:"keys,omitempty"`
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	// Expressions holds the types of the user's SQL over the table, by its text.
	Expressions map[string]Column `json:"expressions,omitempty"`
	// Internal is how many columns of the server's own may follow Columns in a row image.
	Internal int `json:"internal,omitempty"`
	// Unsupported says why the table's changes cannot be followed, and what to do about it.
	Unsupported string `json:"unsupported,omitempty"`
	// Rows is the server's estimate.
	Rows int64 `json:"-"`
}

// Key is an index of a table.
type Key struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Unique  bool     `json:"unique,omitempty"`
}

// Action is what a foreign key does to a row when its parent changes. It is empty for nothing.
type Action string

// The actions that change rows.
const (
	Cascade Action = "cascade"
	SetNull Action = "set null"
)

// ForeignKey is a constraint that ties a table's rows to those of its parent.
type ForeignKey struct {
	Columns       []string  `json:"columns"`
	Parent        TableName `json:"parent"`
	ParentColumns []string  `json:"parent_columns"`
	OnDelete      Action    `json:"on_delete,omitempty"`
	OnUpdate      Action    `json:"on_update,omitempty"`
}

// Ordinal returns the place of the named column, in any letter case, or -1.
func (t *Table) Ordinal(column string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, column) })
}

// RowKeys returns the keys that identify a row: the unique ones whose columns are all NOT NULL.
// The first is the one that a minimal row image holds.
func (t *Table) RowKeys() []Key {
	nullable := func(name string) bool { return t.Columns[t.Ordinal(name)].Nullable }
	var keys []Key
	for _, key := range t.Keys {
		if key.Unique && !slices.ContainsFunc(key.Columns, nullable) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Indexes reports whether some key can narrow a search by these columns.
func (t *Table) Indexes(columns []string) bool {
	return slices.ContainsFunc(t.Keys, func(key Key) bool { return hasName(columns, key.Columns[0]) })
}

func (t *Table) columnNames() []string {
	names := make([]string, len(t.Columns))
	for i := range t.Columns {
		names[i] = t.Columns[i].Name
	}
	return names
}

// hasName compares as MySQL compares the names of columns and keys.
func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func hasNames(names, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !hasName(names, name) })
}
