package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"sluice/internal/testbed"
)

// idleServers holds the servers between tests. A server has one test at a time, because every daemon
// reads the whole binlog: one test's statement-format write or purge would repair another's mistake.
var idleServers = make(chan *testbed.MySQL, 64)

// borrowMySQL lends a server with no databases. The test may restart it, and leaves it running.
func borrowMySQL(t *testing.T) *testbed.MySQL {
	t.Helper()
	var server *testbed.MySQL
	select {
	case server = <-idleServers:
	default:
		var err error
		server, err = testbed.StartMySQL(context.Background(), testbed.MySQLOptions{})
		must(t, err)
		testbed.AtExit(server.Close)
		server.Root.SetMaxIdleConns(0) // a session would carry one test's global settings into the next
	}
	t.Cleanup(func() {
		if t.Failed() {
			must(t, server.Close()) // it may be in any state
			return
		}
		must(t, dropDatabases(server))
		idleServers <- server
	})
	return server
}

func dropDatabases(server *testbed.MySQL) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	names, err := testbed.TextRows(ctx, server.Root, `SELECT schema_name FROM information_schema.schemata
		WHERE schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')`)
	if err != nil {
		return err
	}
	script := "SET foreign_key_checks = 0;"
	for _, name := range names {
		script += fmt.Sprintf("DROP DATABASE `%s`;", name[0])
	}
	_, err = server.Root.ExecContext(ctx, script)
	return err
}

// has reports whether the server has a trait: "mariadb", "mysql", "gtid", or a MySQL version, which
// stands for that one and later. "not " turns one round, and " or " offers several.
func (r *rig) has(trait string) bool {
	if first, rest, ok := strings.Cut(trait, " or "); ok {
		return r.has(first) || r.has(rest)
	}
	if opposite, ok := strings.CutPrefix(trait, "not "); ok {
		return !r.has(opposite)
	}
	switch trait {
	case "mariadb":
		return r.mysql.Version.MariaDB
	case "mysql":
		return !r.mysql.Version.MariaDB
	case "gtid":
		return r.mysql.GTID
	}
	var major, minor int
	if _, err := fmt.Sscanf(trait, "%d.%d", &major, &minor); err != nil {
		r.t.Fatalf("unknown trait %q", trait)
	}
	return r.mysql.Version.IsMySQL(major, minor)
}

// needs skips a test of something that this server cannot do. An empty trait needs nothing.
func (r *rig) needs(trait string) {
	r.t.Helper()
	if trait != "" && !r.has(trait) {
		r.t.Skipf("needs %s", trait)
	}
}

// setGlobal sets a server variable to an SQL value until the test ends.
func (r *rig) setGlobal(name, value string) {
	r.t.Helper()
	old := r.value("SELECT @@GLOBAL." + name)
	if _, err := strconv.ParseFloat(old, 64); err != nil {
		old = "'" + old + "'"
	}
	r.sql(fmt.Sprintf("SET GLOBAL %s = %s", name, value))
	r.undo(fmt.Sprintf("SET GLOBAL %s = %s", name, old))
}

// undo runs statements when the test ends, to leave the server as it was lent.
func (r *rig) undo(script string) {
	r.t.Cleanup(func() {
		if !r.t.Failed() {
			_, err := r.mysql.Root.Exec(script)
			must(r.t, err)
		}
	})
}

// position returns the end of the binlog.
func (r *rig) position() (file, offset string) {
	r.t.Helper()
	query := "SHOW MASTER STATUS"
	if r.has("8.2") {
		query = "SHOW BINARY LOG STATUS"
	}
	row := r.db.Rows(query)[0]
	return row[0], row[1]
}

// purgeBinlogs starts a new binlog and deletes the others.
func (r *rig) purgeBinlogs() {
	r.t.Helper()
	r.sql("FLUSH BINARY LOGS")
	r.purgeOldBinlogs()
}

// purgeOldBinlogs deletes every binlog but the current one.
func (r *rig) purgeOldBinlogs() {
	r.t.Helper()
	file, _ := r.position()
	// The server keeps a file that crash recovery or a reader still needs, even a reader that has hung up.
	r.eventually("the binlogs to be purged", func() bool {
		r.sql("FLUSH LOCAL ENGINE LOGS")
		_, _ = r.db.Exec("PURGE BINARY LOGS TO ?", file) // what matters is the list below
		return r.value("SHOW BINARY LOGS") == file
	})
}

// restartMySQL kills the server and starts it again, with flags for this run only.
func (r *rig) restartMySQL(flags ...string) {
	r.t.Helper()
	r.mysql.Kill()
	must(r.t, r.mysql.Start(r.t.Context(), flags...))
}

// numbers is a derived table whose column n counts from 1 to count.
func numbers(count int) string {
	const digit = "(SELECT 0 d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	var terms, tables []string
	for place := 1; place < max(count, 2); place *= 10 {
		terms = append(terms, fmt.Sprintf("%d * d%[1]d.d", place))
		tables = append(tables, fmt.Sprintf("%s d%d", digit, place))
	}
	n := "1 + " + strings.Join(terms, " + ")
	return fmt.Sprintf("(SELECT %s AS n FROM %s WHERE %[1]s <= %[3]d) numbers", n, strings.Join(tables, ", "), count)
}
