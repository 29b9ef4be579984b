package config_test

import (
	"os"
	"regexp"
	"testing"

	"sluice/internal/config"
)

func TestTheManualsExamplesLoad(t *testing.T) {
	for _, name := range []string{"MYSQL_PASSWORD", "SEARCH_KEY", "ADMIN_KEY"} {
		t.Setenv(name, name)
	}
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		if _, err := config.Parse("sluice.yaml", example[1]); err != nil {
			t.Errorf("%v in:\n%s", err, example[1])
		}
	}
}
