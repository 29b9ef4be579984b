package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/internal/bench/workload"
	"sluice/internal/testbed"
)

func (b *bench) startMySQL(ctx context.Context) (err error) {
	b.mysql, err = testbed.StartMySQL(ctx, testbed.MySQLOptions{Flags: []string{
		"--innodb-buffer-pool-size=2G", "--loose-innodb-redo-log-capacity=2G", "--default-time-zone=+00:00",
	}})
	if err != nil {
		return err
	}
	b.atExit(b.mysql.Close)
	text := "VARCHAR(500)"
	if b.Articles {
		text = "TEXT"
	}
	var attributes strings.Builder
	for n := range b.Attributes {
		fmt.Fprintf(&attributes, ", attr%d VARCHAR(16)", n)
	}
	_, err = b.mysql.Root.ExecContext(ctx, `CREATE DATABASE shop; CREATE TABLE shop.item (
		id BIGINT PRIMARY KEY, title VARCHAR(255), sell_point `+text+`, price DECIMAL(10,2), image VARCHAR(255),
		cid INT, created DATETIME, updated DATETIME, isdeleted TINYINT`+attributes.String()+`)`)
	if err != nil {
		return err
	}
	b.db = b.mysql.Open("shop")
	b.db.SetMaxIdleConns(writerSessions)
	b.atExit(b.db.Close)

	const rowsPerInsert = 1000
	group, ctx := errgroup.WithContext(ctx)
	statements := make(chan string, 4)
	// One session inserts, so that the pages are filled in order.
	group.Go(func() error {
		for statement := range statements {
			if err := b.unlogged(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
	for first := 1; first <= b.rows && ctx.Err() == nil; first += rowsPerInsert {
		select {
		case statements <- b.insertStatement(first, min(first+rowsPerInsert-1, b.rows)):
		case <-ctx.Done():
		}
	}
	close(statements)
	return group.Wait()
}

// unlogged runs statements that no daemon needs to hear of.
func (b *bench) unlogged(ctx context.Context, script string) error {
	_, err := b.db.ExecContext(ctx, "SET sql_log_bin = 0; "+script+"; SET sql_log_bin = 1")
	return err
}

var sqlEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// sqlValues returns the values of a row's columns after the id.
func sqlValues(item workload.Item) []string {
	values := append([]string{
		item.Title, item.SellPoint, item.Price(), item.Image, fmt.Sprint(item.Category),
		item.Created.Format(time.DateTime), item.Updated.Format(time.DateTime), "0",
	}, item.Attributes...)
	for i, value := range values {
		values[i] = "'" + sqlEscaper.Replace(value) + "'"
	}
	return values
}

func (b *bench) insertStatement(first, last int) string {
	var rows []string
	for id := first; id <= last; id++ {
		rows = append(rows, fmt.Sprintf("(%d,%s)", id, strings.Join(sqlValues(b.Item(id)), ",")))
	}
	return "INSERT INTO item VALUES " + strings.Join(rows, ",")
}

func (b *bench) updateStatement(item workload.Item) string {
	assignments := sqlValues(item)
	for i, field := range b.Schema().Fields[1:] {
		assignments[i] = field.Name + "=" + assignments[i]
	}
	return fmt.Sprintf("UPDATE item SET %s WHERE id=%d", strings.Join(assignments, ","), item.ID)
}
