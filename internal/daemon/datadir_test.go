package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func TestADataDirHasOneOwnerAndKeepsItsServerID(t *testing.T) {
	path := t.TempDir()
	first, err := openDataDir(path)
	must(t, err)
	_, err = openDataDir(path)
	expectError(t, err, fmt.Sprintf("in use by another sluice (process %d)", os.Getpid()))
	must(t, first.close())

	again, err := openDataDir(path)
	must(t, err)
	defer again.close()
	other, err := openDataDir(t.TempDir())
	must(t, err)
	defer other.close()
	if again.serverID != first.serverID || other.serverID == first.serverID {
		t.Errorf("server ids: %d, then %d, and %d elsewhere", first.serverID, again.serverID, other.serverID)
	}
}

func TestAnUnreadableStateIsRefused(t *testing.T) {
	for content, want := range map[string]string{`{"format": 2}`: "run a newer sluice", `{"form`: "delete it"} {
		path := t.TempDir()
		must(t, os.WriteFile(filepath.Join(path, stateFile), []byte(content), fileMode))
		_, err := openDataDir(path)
		expectError(t, err, want)
	}
}
