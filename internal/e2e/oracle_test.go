package e2e

import (
	"database/sql"
	"encoding/json"
	"maps"
	"regexp"
)

// oracle says in plain SQL what an index should hold, and shares no code with the product. The first
// column of each query is a document's id, and each further one is named after a field.
type oracle struct {
	// roots gives a row for each document. The other queries' rows count only for those.
	roots string
	// values give one row for a document at most.
	values []string
	// arrays give a row for each element, in order.
	arrays []string
	// objects give a row for each object of the array that their key names, in order.
	objects map[string]string
}

// ask returns the documents that the tables call for. Nothing may write to them meanwhile.
func (r *rig) ask(o oracle) documents {
	r.t.Helper()
	want := documents{}
	r.eachRow(o.roots, func(id string, fields source) { want[id] = fields })
	merge := func(query string, add func(doc, fields source)) {
		r.eachRow(query, func(id string, fields source) {
			if doc, ok := want[id]; ok {
				add(doc, fields)
			}
		})
	}
	push := func(doc source, name string, value any) {
		array, _ := doc[name].([]any)
		doc[name] = append(array, value)
	}
	for _, query := range o.values {
		merge(query, func(doc, fields source) { maps.Copy(doc, fields) })
	}
	for _, query := range o.arrays {
		merge(query, func(doc, fields source) {
			for name, value := range fields {
				push(doc, name, value)
			}
		})
	}
	for name, query := range o.objects {
		merge(query, func(doc, fields source) { push(doc, name, fields) })
	}
	return want
}

// requireAgrees fails unless an index, once it has caught up, holds what the oracle says.
func (r *rig) requireAgrees(index string, o oracle) {
	r.t.Helper()
	r.requireEqual(index, r.ask(o), r.documents(index))
}

var numericType = regexp.MustCompile(`INT$|^DECIMAL$|^YEAR$`)

// eachRow passes on each row's first column, and those of the others that are not NULL.
func (r *rig) eachRow(query string, use func(id string, fields source)) {
	r.t.Helper()
	rows, err := r.db.QueryContext(r.t.Context(), query)
	must(r.t, err)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	must(r.t, err)
	values := make([]sql.NullString, len(columns))
	targets := make([]any, len(columns))
	numeric := make([]bool, len(columns))
	for i, column := range columns {
		targets[i], numeric[i] = &values[i], numericType.MatchString(column.DatabaseTypeName())
	}
	for rows.Next() {
		must(r.t, rows.Scan(targets...))
		fields := source{}
		for i := 1; i < len(columns); i++ {
			switch value := values[i]; {
			case value.Valid && numeric[i]:
				fields[columns[i].Name()] = json.Number(value.String)
			case value.Valid:
				fields[columns[i].Name()] = value.String
			}
		}
		use(values[0].String, fields)
	}
	must(r.t, rows.Err())
}
