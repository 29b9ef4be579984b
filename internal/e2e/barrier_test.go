package e2e

import (
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
)

// stallCommit runs a statement that reaches the binlog and then waits, unseen in InnoDB, for a
// semi-synchronous replica that does not exist. It commits when release is called.
func (r *rig) stallCommit(statement string) (release func()) {
	r.t.Helper()
	role := "master"
	if r.has("8.0") {
		role = "source"
	}
	plugin := "rpl_semi_sync_" + role
	if r.has("mysql") {
		r.sql("INSTALL PLUGIN " + plugin + " SONAME 'semisync_" + role + ".so'")
		r.undo("UNINSTALL PLUGIN " + plugin)
	}
	r.setGlobal(plugin+"_wait_point", "AFTER_SYNC")
	r.setGlobal(plugin+"_timeout", "3600000")
	r.sql("SET GLOBAL " + plugin + "_enabled = ON")

	committed := make(chan error, 1)
	go func() {
		_, err := r.db.ExecContext(r.t.Context(), statement)
		committed <- err
	}()
	r.eventually("the commit to stall", func() bool {
		return r.db.Rows("SHOW GLOBAL STATUS LIKE '" + plugin + "_wait_sessions'")[0][1] == "1"
	})
	return func() {
		r.sql("SET GLOBAL " + plugin + "_enabled = OFF")
		must(r.t, <-committed)
	}
}

func TestCommitStalledAcrossTheSnapshotsStart(t *testing.T) {
	r := newRig(t)
	r.createLedger(2)
	release := r.stallCommit("REPLACE INTO item VALUES (2, 'changed', 1), (3, 'new', 1)")
	r.configure(ledger)
	r.start()
	r.eventually("the daemon to connect", func() bool {
		return r.value("SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'sluice'") != "0"
	})
	tempt(func() bool { return r.request("GET", "/readyz", "").status == http.StatusOK })
	release()
	r.awaitReady()
	r.expect("items", "{1: {id: 1, name: 商品 1, n: 0}, 2: {id: 2, name: changed, n: 1}, 3: {id: 3, name: new, n: 1}}")
}

func TestCommitStalledBeforeAReread(t *testing.T) {
	r := newRig(t)
	r.createLedger(1)
	r.run("indexes: {items: {table: item, where: n >= 0}}")
	release := r.stallCommit("UPDATE item SET n = 1")
	tempt(func() bool { return false })
	// A read view that is open while the daemon waits would hold up ALTER, and every writer behind it.
	const views = `SELECT COUNT(*) FROM information_schema.innodb_trx JOIN information_schema.processlist p
		ON p.id = trx_mysql_thread_id WHERE p.user = 'sluice' AND trx_tables_in_use + trx_rows_locked > 0`
	if n := r.value(views); n != "0" {
		t.Errorf("%s transactions hold tables while the daemon waits", n)
	}
	release()
	r.expect("items", "{1: {id: 1, name: 商品 1, n: 1}}")
}

// Under ordinary load a good share of reads that follow an event at once would miss its commit. Each row
// is written once, so that nothing mends a stale read.
func TestRereadsUnderManyWriters(t *testing.T) {
	t.Parallel()
	for _, ordered := range []string{"ON", "OFF"} {
		t.Run("binlog_order_commits="+ordered, func(t *testing.T) {
			r := newRig(t)
			if ordered == "OFF" {
				r.needs("mysql")
				r.setGlobal("binlog_order_commits", ordered)
			}
			r.createLedger(1)
			r.run("indexes: {items: {table: item, where: n >= 0}}")
			var next atomic.Int64
			var stops []func()
			for range 12 {
				stops = append(stops, r.repeat(func() error {
					_, err := r.db.Exec("INSERT INTO item VALUES (?, 'once', 0)", 1+next.Add(1))
					return err
				}))
			}
			r.eventually("the writers", func() bool { return next.Load() > 2000 })
			for _, stop := range stops {
				stop()
			}
			r.requireAgrees("items", ledgerOracle)
		})
	}
}

func TestWaitForAPosition(t *testing.T) {
	r := newRig(t)
	r.createLedger(1)
	r.run("indexes: {items: {table: item, where: n >= 0}}")
	targets := []func() string{
		func() string { return "now" },
		func() string { file, offset := r.position(); return file + ":" + offset },
	}
	switch {
	case r.has("mariadb"):
		targets = append(targets, func() string { return r.value("SELECT @@gtid_binlog_pos") })
	case r.has("gtid"):
		targets = append(targets, func() string { return r.value("SELECT @@GLOBAL.gtid_executed") })
	}
	for n := range 60 {
		r.sql("UPDATE item SET n = ?", n)
		target := targets[n%len(targets)]()
		path := "/items/_source/1?wait_timeout=" + patience.String() + "&wait_for=" + url.QueryEscape(target)
		if got := call[struct{ N int }](r, "GET", path, "").N; got != n {
			t.Fatalf("wait_for=%s gave write %d, want %d", target, got, n)
		}
	}

	file, _ := r.position()
	for target, want := range map[string]int{file + ":4000000000": http.StatusGatewayTimeout, "soon": http.StatusBadRequest} {
		if reply := r.request("GET", "/solr/items/select?q=*:*&wait_timeout=50ms&wait_for="+target, ""); reply.status != want {
			t.Errorf("wait_for=%s: %d %s, want %d", target, reply.status, reply.body, want)
		}
	}
}
