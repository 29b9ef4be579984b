package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice/mapping"
)

// groups holds a child's records under the key of the parent's values that they match.
type groups map[string][]*mapping.Record

// join is the condition that the slots own of node equal the slots theirs of parent.
type join struct {
	node, parent *mapping.Node
	own, theirs  []int
}

// attach gives the records their children, to any depth, with a few queries for each child.
func (v *view) attach(node *mapping.Node, records []*mapping.Record) error {
	width := len(node.Children)
	if width == 0 || len(records) == 0 {
		return nil
	}
	matches := make([]mapping.Match, width*len(records))
	for i, record := range records {
		record.Children = matches[i*width : (i+1)*width]
	}
	for i, child := range node.Children {
		byKey, err := v.matches(node, child, records)
		if err != nil {
			return err
		}
		var key []byte
		for _, record := range records {
			var ok bool
			if key, ok = record.Row.AppendKey(key[:0], child.ParentJoin); ok {
				record.Children[i] = byKey[string(key)]
			}
		}
	}
	return nil
}

func (v *view) matches(parent, child *mapping.Node, parents []*mapping.Record) (map[string]mapping.Match, error) {
	joined, loaded, err := v.load(join{child, parent, child.Join, child.ParentJoin}, parents, nil)
	if err == nil && len(child.Above) > 0 {
		loaded, err = v.addAncestors(child, loaded, joined)
	}
	if err == nil {
		err = v.attach(child, loaded)
	}
	if err != nil {
		return nil, err
	}
	byKey := make(map[string]mapping.Match, len(joined))
	for key, records := range joined {
		byKey[key] = child.Match(records)
	}
	return byKey, nil
}

// addAncestors puts before each joined record those above it. It returns all records that were loaded.
func (v *view) addAncestors(node *mapping.Node, loaded []*mapping.Record, joined groups) (_ []*mapping.Record, err error) {
	above := groups{}
	for level := loaded; len(level) > 0; loaded = append(loaded, level...) {
		var found groups
		if found, level, err = v.load(join{node, node, node.Above, node.Up}, level, above); err != nil {
			return nil, err
		}
		maps.Copy(above, found)
	}
	for key, records := range joined {
		var paths []*mapping.Record
		for _, record := range records {
			paths = append(paths, pathTo(node, record, above)...)
		}
		joined[key] = paths
		if err := v.spend(16 * len(paths)); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

// pathTo returns the record's ancestors from the top down, and the record. A cycle ends it.
func pathTo(node *mapping.Node, record *mapping.Record, above groups) []*mapping.Record {
	var path []*mapping.Record
	for seen := map[string]bool{}; ; {
		self, named := record.Row.AppendKey(nil, node.Above)
		if named && seen[string(self)] {
			break
		}
		path, seen[string(self)] = append(path, record), true
		up, ok := record.Row.AppendKey(nil, node.Up)
		if !ok || len(above[string(up)]) == 0 {
			break
		}
		record = above[string(up)][0]
	}
	slices.Reverse(path)
	return path
}

// load reads the rows that match the parents, but for the keys that known has.
func (v *view) load(j join, parents []*mapping.Record, known groups) (asked groups, loaded []*mapping.Record, err error) {
	asked = groups{}
	var examples []mapping.Row // a parent's row for each new key
	var key []byte
	for _, parent := range parents {
		var ok bool
		key, ok = parent.Row.AppendKey(key[:0], j.theirs)
		_, old := known[string(key)]
		if _, repeated := asked[string(key)]; ok && !old && !repeated {
			asked[string(key)], examples = nil, append(examples, parent.Row)
		}
	}
	if len(examples) == 0 {
		return nil, nil, nil
	}
	read := v.joinInServer
	if mapping.JoinsExactly(j.node.Relation.Columns(j.own), j.parent.Relation.Columns(j.theirs)) {
		read = v.joinByValue
	}
	err = read(j, examples, func(row mapping.Row, keySlots []int) error {
		key, _ = row.AppendKey(key[:0], keySlots)
		records, wanted := asked[string(key)]
		if !wanted {
			return nil
		}
		record, err := v.keep(row[:len(j.node.Relation.Slots)])
		asked[string(key)], loaded = append(records, record), append(loaded, record)
		return err
	})
	return asked, loaded, err
}

func pickAll(rows []mapping.Row, slots []int) []mapping.Row {
	tuples := make([]mapping.Row, len(rows))
	for i, row := range rows {
		tuples[i] = row.Pick(slots)
	}
	return tuples
}

// joinByValue serves where a child's own values are the very bytes of its parent's.
func (v *view) joinByValue(j join, parents []mapping.Row, each func(mapping.Row, []int) error) error {
	columns, tuples := j.node.Relation.Columns(j.own), pickAll(parents, j.theirs)
	var conditions []string
	if condition, dense := span(columns, tuples); dense {
		conditions = append(conditions, condition)
	} else {
		for batch := range slices.Chunk(tuples, tuplesPerQuery(columns)) {
			conditions = append(conditions, anyOf(columns, columns, batch))
		}
	}
	order := ""
	if j.node.Many || j.node.Single() || len(j.node.Above) > 0 {
		order = " ORDER BY " + list(columns, ", ", operand) + ", " + ordering(j.node) // an index on the join has this order
	}
	for _, condition := range conditions {
		err := v.nodeRows(j.node, j.node.Reads, filtered(j.node, condition)+order, func(row mapping.Row) error { return each(row, j.own) })
		if err != nil {
			return err
		}
	}
	return nil
}

// joinInServer joins to the parents' own rows, so that collations and conversions are the server's.
// The parent's values follow the child's slots in each row.
func (v *view) joinInServer(j join, parents []mapping.Row, each func(mapping.Row, []int) error) error {
	relation, width := j.node.Relation, len(j.node.Relation.Slots)
	columns, slots := relation.Columns(j.node.Reads), slices.Clone(j.node.Reads)
	selects := []string{list(columns, ", ", selected)}
	var derived, on []string
	for i, theirs := range j.parent.Relation.Columns(j.theirs) {
		// DISTINCT must keep values that only the collation holds equal.
		derived = append(derived, fmt.Sprintf("%[2]s AS _join%[1]d, CAST(%[2]s AS BINARY) AS _bytes%[1]d, %[3]s AS _value%[1]d", i, operand(theirs), selected(theirs)))
		on = append(on, fmt.Sprintf("%s = _join%d", operand(relation.Slots[j.own[i]]), i))
		selects, columns, slots = append(selects, fmt.Sprint("_value", i)), append(columns, theirs), append(slots, width+i)
	}
	finder := j.parent.Key
	if len(finder) == 0 {
		finder = j.theirs
	}
	finders := j.parent.Relation.Columns(finder)
	for batch := range slices.Chunk(parents, tuplesPerQuery(finders)) {
		asked := map[string]bool{} // without a key, the condition also finds parents of other batches
		for _, parent := range batch {
			key, _ := parent.AppendKey(nil, j.theirs)
			asked[string(key)] = true
		}
		query := fmt.Sprintf("SELECT %s FROM (SELECT DISTINCT %s FROM %s WHERE %s) _parent JOIN %s ON %s ORDER BY %s",
			strings.Join(selects, ", "), strings.Join(derived, ", "), j.parent.Relation.Table.Name.SQL(),
			anyOf(finders, finders, pickAll(batch, finder)), relation.Table.Name.SQL(),
			filtered(j.node, strings.Join(on, " AND ")), ordering(j.node))
		keySlots := slots[len(j.node.Reads):]
		err := v.rows(query, columns, slots, width+len(j.theirs), func(row mapping.Row) error {
			if key, _ := row.AppendKey(nil, keySlots); !asked[string(key)] {
				return nil
			}
			return each(row, keySlots)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ordering is total, so that a document is the same each time that it is read.
func ordering(node *mapping.Node) string {
	order := list(node.Relation.Columns(node.Key), ", ", operand)
	if order == "" {
		order = list(node.Relation.Columns(node.Reads), ", ", func(c *mapping.Column) string {
			return operand(c) + ", CAST(" + operand(c) + " AS BINARY)"
		})
	}
	if node.OrderBy != "" {
		return node.OrderBy + "\n, " + order
	}
	return order
}

// Try has the server check each join under the root, which it refuses if two collations clash.
func (r *Reader) Try(ctx context.Context, root *mapping.Root) (err error) {
	root.Walk(func(parent *mapping.Node) {
		for _, child := range parent.Children {
			for i := 0; i < len(child.Join) && err == nil; i++ {
				own, theirs := child.Relation.Slots[child.Join[i]], parent.Relation.Slots[child.ParentJoin[i]]
				if own.Collation == theirs.Collation {
					continue
				}
				_, err = r.server.query(ctx, fmt.Sprintf("SELECT 1 FROM %s a JOIN %s b ON a.%s = b.%s LIMIT 0",
					child.Relation.Table.Name.SQL(), parent.Relation.Table.Name.SQL(), operand(own), operand(theirs)))
				if errorNumber(err) != 0 {
					err = &FixableError{Message: fmt.Sprintf("MySQL cannot join %s.%s to %s.%s: %v", child.Relation.Table.Name, own.Name,
						parent.Relation.Table.Name, theirs.Name, err), Fix: "give both columns the same collation"}
				}
			}
		}
	})
	return err
}
