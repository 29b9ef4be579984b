package source

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
)

// result is a small result, with NULL as the empty string.
type result struct {
	columns []string
	rows    [][]string
}

// get returns a row's value in the named column.
func (r *result) get(row []string, column string) string {
	for i, name := range r.columns {
		if strings.EqualFold(name, column) {
			return row[i]
		}
	}
	return ""
}

func (s *Server) query(ctx context.Context, query string) (*result, error) {
	rows, err := s.db.QueryContext(ctx, query)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	defer rows.Close()
	var r result
	if r.columns, err = rows.Columns(); err != nil {
		return nil, s.explain(ctx, err)
	}
	values, targets := make([]sql.NullString, len(r.columns)), make([]any, len(r.columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, s.explain(ctx, err)
		}
		row := make([]string, len(values))
		for i := range values {
			row[i] = values[i].String
		}
		r.rows = append(r.rows, row)
	}
	return &r, s.explain(ctx, rows.Err())
}

// value returns the first value of the result, or the empty string.
func (s *Server) value(ctx context.Context, query string) (string, error) {
	r, err := s.query(ctx, query)
	if err != nil || len(r.rows) == 0 {
		return "", err
	}
	return r.rows[0][0], nil
}

// pairs reads the result of SHOW VARIABLES or SHOW STATUS, with the names in lower case.
func (s *Server) pairs(ctx context.Context, query string) (map[string]string, error) {
	r, err := s.query(ctx, query)
	if err != nil {
		return nil, err
	}
	pairs := make(map[string]string, len(r.rows))
	for _, row := range r.rows {
		pairs[strings.ToLower(row[0])] = row[1]
	}
	return pairs, nil
}

// scan gives each row as the driver has it, valid until the next. It costs half of what database/sql does.
func scan(ctx context.Context, conn driver.Conn, query string, each func([]driver.Value) error) error {
	queryer, ok := conn.(driver.QueryerContext)
	if !ok {
		return driver.ErrSkip
	}
	rows, err := queryer.QueryContext(ctx, query, nil)
	if err != nil {
		return err
	}
	values := make([]driver.Value, len(rows.Columns()))
	for err == nil {
		if err = rows.Next(values); err == nil {
			err = each(values)
		}
	}
	if errors.Is(err, io.EOF) {
		return rows.Close()
	}
	return errors.Join(err, rows.Close())
}
