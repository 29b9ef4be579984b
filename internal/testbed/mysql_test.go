package testbed

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMySQLKeepsCommitsThroughAKill(t *testing.T) {
	server := OwnMySQL(t, MySQLOptions{})
	db := server.NewDatabase(t)
	db.Run("CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, '手机'), (2, NULL)")
	server.Kill()
	if err := server.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([][]string{{"1", "手机"}, {"2", "NULL"}}, db.Rows("SELECT * FROM t")); diff != "" {
		t.Error(diff)
	}

	login := func(account string) *sql.DB {
		pool, err := sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)/%s", account, server.Address, db.Name))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = pool.Close() })
		return pool
	}
	user := login(server.User + ":" + server.Password)
	if _, err := user.Exec("SELECT * FROM t"); err != nil {
		t.Errorf("the user cannot read: %v", err)
	}
	if _, err := user.Exec("DELETE FROM t"); err == nil {
		t.Error("the user can write")
	}
	if err := login("root").Ping(); err == nil {
		t.Error("root can log in over TCP")
	}

	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(server.DataDir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the data outlived the server: %v", err)
	}
}

func TestUnknownFlavorListsTheKnownOnes(t *testing.T) {
	_, err := StartMySQL(t.Context(), MySQLOptions{Flavor: "8.5"})
	if err == nil || !strings.Contains(err.Error(), "5.7, 8.0, 8.4, 9.6, mariadb") {
		t.Errorf("got %v", err)
	}
}
