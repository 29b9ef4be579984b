package source

import (
	"context"
	"fmt"

	"sluice/mapping"
)

// Range is the rows of a root whose keys lie after one key and up to another. Nil is an open end.
type Range struct {
	Root           *mapping.Root
	After, Through mapping.Row
}

// pagingColumns returns the root's key, with ENUM and SET as the numbers by which they are sorted.
func pagingColumns(root *mapping.Root) []*mapping.Column {
	columns := root.Relation.Columns(root.Key)
	for i, column := range columns {
		if kind := column.Kind(); kind == mapping.KindEnum || kind == mapping.KindSet {
			columns[i] = &mapping.Column{Name: column.Name, Type: "bit"}
		}
	}
	return columns
}

func (r Range) condition() string {
	columns, condition := pagingColumns(r.Root), "TRUE"
	if r.After != nil {
		condition = beyond(columns, ">", ">", r.After)
	}
	if r.Through != nil {
		condition += " AND " + beyond(columns, "<", "<=", r.Through)
	}
	return condition
}

// NextRange returns the range of so many rows that follows a key.
func (r *Reader) NextRange(ctx context.Context, root *mapping.Root, after mapping.Row, rows int) (Range, error) {
	next, columns := Range{Root: root, After: after}, pagingColumns(root)
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %d", list(columns, ", ", selected),
		root.Relation.Table.Name.SQL(), next.condition(), list(columns, ", ", operand), rows-1)
	slots := make([]int, len(columns))
	for i := range slots {
		slots[i] = i
	}
	err := r.within(ctx, false, readBudget, func(v *view) error {
		return v.rows(query, columns, slots, len(slots), func(key mapping.Row) error {
			record, err := v.keep(key)
			next.Through = record.Row
			return err
		})
	})
	return next, err
}

// Range returns the outcome of each row in the range that meets `where`, or fails with ErrTooMuch or ErrBadRow.
func (r *Reader) Range(ctx context.Context, rows Range) (outcomes []mapping.Outcome, err error) {
	err = r.within(ctx, len(rows.Root.Children) > 0, readBudget, func(v *view) error {
		return v.outcomes(rows.Root, rows.condition(), func(outcome mapping.Outcome) { outcomes = append(outcomes, outcome) })
	})
	return outcomes, err
}

// RangeIDs returns the id of each row in the range.
func (r *Reader) RangeIDs(ctx context.Context, rows Range) (ids []string, err error) {
	root := rows.Root
	err = r.within(ctx, false, 0, func(v *view) error {
		return v.nodeRows(root.Node, root.Locator, rows.condition(), func(row mapping.Row) error {
			id, _ := root.ID.Render(row) // a stand-in leads back to the row too
			ids = append(ids, id)
			return nil
		})
	})
	return ids, err
}

// CountTombstones returns how many of the root's rows there are, and how many its tombstone hides.
func (r *Reader) CountTombstones(ctx context.Context, root *mapping.Root) (rows, hidden int64, err error) {
	slot, marks := root.Tombstone()
	for next := (Range{}); err == nil && (next.Root == nil || next.Through != nil); {
		if next, err = r.NextRange(ctx, root, next.Through, 1<<18); err != nil {
			break
		}
		err = r.within(ctx, false, 0, func(v *view) error {
			return v.nodeRows(root.Node, []int{slot}, next.condition(), func(row mapping.Row) error {
				if rows++; marks(row) {
					hidden++
				}
				return nil
			})
		})
	}
	return rows, hidden, err
}
