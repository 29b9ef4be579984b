//go:build peers

package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDropReachesAClusterAfterARestart(t *testing.T) {
	ctx := t.Context()
	cluster, err := testbed.StartOpenSearch(ctx, testbed.OpenSearchOptions{})
	must(t, err)
	defer cluster.Close()
	mysql := testbed.SharedMySQL(t)
	db := mysql.NewDatabase(t)
	db.Run("CREATE TABLE item (id INT PRIMARY KEY); INSERT INTO item VALUES (1)")
	sluice, err := testbed.NewSluice(testbed.SharedBinary(t), t.TempDir())
	must(t, err)
	expect := func(status int, args, want string) {
		t.Helper()
		got, err := sluice.Run(ctx, strings.Fields(args)...)
		if err != nil || got.Status != status || !strings.Contains(got.Stdout+got.Stderr, want) {
			t.Fatalf("sluice %s gave %+v, %v; want status %d and %q", args, got, err, status, want)
		}
	}
	stored := func() bool {
		settings, err := cluster.Call(ctx, http.MethodGet, "/items*/_settings", "")
		must(t, err)
		return strings.TrimSpace(string(settings)) != "{}"
	}

	head := fmt.Sprintf("mysql: {address: %q, user: %s, password: %s, database: %s}\n", mysql.Address, mysql.User, mysql.Password, db.Name)
	earlier := head + fmt.Sprintf("indexes: {items: {table: item, sink: {type: opensearch, url: %q}}}", cluster.URL)
	must(t, os.WriteFile(filepath.Join(sluice.Dir, "old.yaml"), []byte(earlier), 0o600))
	must(t, sluice.Configure(earlier))
	must(t, sluice.Start(ctx))
	defer func() { sluice.Kill() }()
	must(t, sluice.WaitUntil(ctx, func(ctx context.Context) error {
		_, err := cluster.Call(ctx, http.MethodGet, "/items/_doc/1", "")
		return err
	}))

	must(t, sluice.Configure(head+"indexes: {other: {table: item}}"))
	expect(exitFailed, "drop items --from old.yaml", "still writes to it")
	must(t, sluice.Stop())
	must(t, sluice.Start(ctx))
	expect(exitUsage, "drop items", "--from")
	if !stored() {
		t.Fatal("a refused drop has deleted the index")
	}
	expect(exitFine, "drop items --from old.yaml", "dropped")
	if stored() {
		t.Error("the cluster still has the index")
	}
}
