package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// patience bounds every wait. It ends a test that hangs, and says nothing about speed.
var patience = 90 * time.Second

func init() {
	flag.DurationVar(&patience, "patience", patience, "how long a test waits for any one thing")
}

// rig is a MySQL server with an empty database `shop`, and a sluice beside it.
type rig struct {
	t      *testing.T
	mysql  *testbed.MySQL
	db     *testbed.Database
	sluice *testbed.Sluice

	// address, user and password go under `mysql`, and so do the further `key: value` pairs in settings.
	address, user, password string
	settings                []string
	// key is sent with each request, unless it is empty.
	key string

	// editConfig and readElsewhere, where set, move a test's indexes to another sink.
	editConfig    func(yaml string) string
	readElsewhere func(index string) documents
}

// newRig makes a test parallel, and lends it a server.
func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return rigOn(t, borrowMySQL(t))
}

// rigOn creates the database on a server that the test has to itself.
func rigOn(t *testing.T, server *testbed.MySQL) *rig {
	t.Helper()
	server.Database(t, "").Run("CREATE DATABASE IF NOT EXISTS shop")
	sluice, err := testbed.NewSluice(testbed.SharedBinary(t), t.TempDir())
	must(t, err)
	t.Cleanup(func() {
		if sluice.Process == nil {
			return
		}
		sluice.Kill()
		if strings.Contains(sluice.Log(), server.Password) {
			t.Error("the log holds the password")
		}
		if t.Failed() {
			t.Logf("sluice's log, on %v with GTIDs %t:\n%s", server.Version, server.GTID, sluice.LogTail())
		}
	})
	return &rig{
		t: t, mysql: server, db: server.Database(t, "shop"), sluice: sluice,
		address: server.Address, user: server.User, password: server.Password,
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sql runs statements as root, in a session of their own.
func (r *rig) sql(script string, args ...any) {
	r.t.Helper()
	r.db.Run(script, args...)
}

// value returns the first column of a query's first row.
func (r *rig) value(query string) string {
	r.t.Helper()
	return r.db.Rows(query)[0][0]
}

// configure writes sluice.yaml: the rig's `mysql`, `listen` and `data_dir`, and the given top-level keys.
func (r *rig) configure(yaml string) {
	r.t.Helper()
	if r.editConfig != nil {
		yaml = r.editConfig(yaml)
	}
	pairs := append([]string{"address: " + r.address, "user: " + r.user, "password: " + r.password, "database: shop"}, r.settings...)
	must(r.t, r.sluice.Configure(fmt.Sprintf("mysql: {%s}\n%s", strings.Join(pairs, ", "), yaml)))
}

// writeFile puts a file beside sluice.yaml.
func (r *rig) writeFile(name, content string) {
	r.t.Helper()
	must(r.t, os.WriteFile(filepath.Join(r.sluice.Dir, name), []byte(content), 0o600))
}

// run configures and starts the daemon, and waits for the first snapshot of every index.
func (r *rig) run(yaml string) {
	r.t.Helper()
	r.configure(yaml)
	r.start()
	r.awaitReady()
}

// start returns as soon as the daemon answers.
func (r *rig) start() {
	r.t.Helper()
	must(r.t, r.sluice.Start(r.t.Context()))
}

// stop requires a clean shutdown.
func (r *rig) stop() {
	r.t.Helper()
	must(r.t, r.sluice.Stop())
}

// command runs sluice with arguments in the daemon's folder, and requires an exit status.
func (r *rig) command(status int, args ...string) testbed.Outcome {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	outcome, err := r.sluice.Run(ctx, args...)
	if err != nil || outcome.Status != status {
		r.t.Fatalf("sluice %s: status %d (%v), want %d\n%s%s", strings.Join(args, " "), outcome.Status, err, status, outcome.Stdout, outcome.Stderr)
	}
	return outcome
}

// throughProxy routes the next configuration through a proxy, without TLS, so that the proxy can tell
// the binlog from queries.
func (r *rig) throughProxy() *testbed.Proxy {
	r.t.Helper()
	proxy, err := testbed.StartProxy(r.mysql.Address)
	must(r.t, err)
	r.t.Cleanup(func() { must(r.t, proxy.Close()) })
	r.address = proxy.Address
	r.settings = append(r.settings, "tls: false")
	return proxy
}

// eventually polls a condition until it holds.
func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s; status: %s", what, r.request("GET", "/_sluice/status", "").body)
		}
	}
}

// tempt gives the daemon a moment to make a mistake that a right one never makes, so that there is no
// event to wait for. It returns early once the daemon has had its chance.
func tempt(hadItsChance func() bool) {
	for deadline := time.Now().Add(500 * time.Millisecond); !hadItsChance() && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

// repeat calls work over and over in the background, until stop is called or the test ends. An error
// fails the test. stop waits for the call that is under way.
func (r *rig) repeat(work func() error) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var worker sync.WaitGroup
	worker.Go(func() {
		for ctx.Err() == nil {
			if err := work(); err != nil && r.t.Context().Err() == nil {
				r.t.Error(err)
				return
			}
		}
	})
	stop = func() {
		cancel()
		worker.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

// requireMentions fails unless text holds each of the words, in any letter case.
func requireMentions(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(strings.ToLower(text), strings.ToLower(word)) {
			t.Fatalf("%q is not mentioned in:\n%s", word, text)
		}
	}
}
