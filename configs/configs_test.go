// Package configs_test checks the files of this folder with the programs that read them.
package configs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/internal/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestExamplesLoad(t *testing.T) {
	for _, name := range []string{"MYSQL_PASSWORD", "OPENSEARCH_PASSWORD", "SEARCH_KEY", "METRICS_KEY", "READ_KEY", "ADMIN_KEY"} {
		t.Setenv(name, name+"-0123456789abcdef")
	}
	examples, err := filepath.Glob("examples/*.yaml")
	must(t, err)
	for _, path := range append(examples, "compose/sluice.yaml") {
		if _, err := config.Load(path); err != nil {
			t.Error(err)
		}
	}
}

// A panic ends a Go program with status 2, as a wrong configuration does.
func TestTheServiceRestartsAfterAPanic(t *testing.T) {
	unit, err := os.ReadFile("systemd/sluice.service")
	must(t, err)
	if text := string(unit); !strings.Contains(text, "\nRestart=on-failure\n") || strings.Contains(text, "RestartPreventExitStatus") {
		t.Errorf("some failures are not restarted:\n%s", text)
	}
}
