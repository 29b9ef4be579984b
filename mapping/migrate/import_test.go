package migrate_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"sluice/internal/config"
	"sluice/mapping/migrate"
)

var update = flag.Bool("update", false, "rewrite the expected files in testdata")

func read(t testing.TB, path string) migrate.File {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return migrate.File{Name: filepath.Base(path), Text: text}
}

// written returns a configuration's text, which must load unless a TODO warns of it.
func written(t *testing.T, c *migrate.Config, err error) string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	text, err := c.YAML()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv(migrate.PasswordVariable, "x")
	if _, err := config.Parse("sluice.yaml", text); err != nil && len(c.TODOs()) == 0 {
		t.Errorf("%v\nin:\n%s", err, text)
	}
	if marked := strings.Count(string(text), "# TODO: "); marked < len(c.TODOs()) {
		t.Errorf("%d of %d TODOs were written:\n%s", marked, len(c.TODOs()), text)
	}
	return string(text)
}

func imported(t *testing.T, file migrate.File, options migrate.Options) string {
	t.Helper()
	c, err := migrate.Import(file, options)
	return written(t, c, err)
}

func compareWithFile(t *testing.T, got, path string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(read(t, path).Text), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

func TestImportReadsFilesAsPeopleSaveThem(t *testing.T) {
	encode := func(e encoding.Encoding, label string) func(string) string {
		return func(text string) string {
			encoded, err := e.NewEncoder().String(strings.Replace(text, "UTF-8", label, 1))
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
	}
	forms := map[string]func(string) string{
		"clean":  func(text string) string { return text },
		"BOM":    encode(unicode.UTF8BOM, "utf-8"),
		"CRLF":   strings.NewReplacer("\n", "\r\n").Replace,
		"UTF-16": encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16"),
		"GBK":    encode(simplifiedchinese.GBK, "GBK"),
	}
	schema := read(t, "testdata/schema.xml")
	for name, save := range forms {
		t.Run(name, func(t *testing.T) {
			file := read(t, "testdata/data-config.xml")
			file.Text = []byte(save(string(file.Text)))
			compareWithFile(t, imported(t, file, migrate.Options{Schema: &schema, Index: "items"}), "testdata/data-config.yaml")
			if name != "GBK" { // TOML cannot declare an encoding
				file = read(t, "testdata/river.toml")
				file.Text = []byte(save(string(file.Text)))
				compareWithFile(t, imported(t, file, migrate.Options{}), "testdata/river.yaml")
			}
		})
	}
}

func TestImportRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "has no [[source]]",
		"<schema/>":                           "expected one <dataConfig>",
		"<dataConfig>\n<document>":            "line 2",
		"<dataConfig/>":                       "has no <entity>",
		"my_addr = 1":                         "line 1",
		strings.Repeat("<a>", 100):            "nested more than 32 deep",
		strings.Repeat(" ", 1<<20) + "<a/>":   "larger than 1 MB",
		"my_pass = hunter2\n[[source]]":       "my_pass is not a valid TOML string",
		`<dataSource password="a&hunter2;"/>`: "write & as &amp;",
	} {
		_, err := migrate.Import(migrate.File{Name: "f", Text: []byte(text)}, migrate.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%.40q: got %v, want an error with %q and no password", text, err, want)
		}
	}
}

func TestImportCopiesNoPassword(t *testing.T) {
	for _, url := range []string{
		"jdbc:mysql://h/db?user=u&amp;password=hunter2",
		"jdbc:mysql://u:hunter2@h/db",
		"jdbc:mysql://(host=h,password=hunter2)/db",
		"jdbc:mysql://h/db?trustCertificateKeyStorePassword=hunter2",
		"jdbc:oracle:thin:u/hunter2@h",
	} {
		text := `<dataConfig><dataSource url="` + url + `"/><document><entity name="e" query="select id from t"/></document></dataConfig>`
		if got := imported(t, migrate.File{Text: []byte(text)}, migrate.Options{}); strings.Contains(got, "hunter2") {
			t.Errorf("the password of %s is in:\n%s", url, got)
		}
	}
}

func TestAnIndexKeepsItsNameOrSaysSo(t *testing.T) {
	long := strings.Repeat("a", 63)
	for name, want := range map[string]string{"shop.v2": "shop.v2", "items_": "items_", long: long, long + "a": long, "my core": "my_core", "solr": "solr_2"} {
		c, err := migrate.Import(dataConfig(root("select id from t")), migrate.Options{Index: name})
		written(t, c, err)
		if got := c.Indexes()[0]; got != want || (got == name) != (len(c.TODOs()) == 0) {
			t.Errorf("%s became %s, with the TODOs %q", name, got, c.TODOs())
		}
	}
}

func TestTheDriversTimeZoneIsKept(t *testing.T) {
	for java, want := range map[string]string{"GMT%2B8": "+08:00", "GMT%2b08%3A00": "+08:00", "GMT-3:30": "-03:30", "Asia%2fShanghai": "Asia/Shanghai"} {
		file := dataConfig(root("select id from t"))
		file.Text = []byte(strings.Replace(string(file.Text), "/shop", "/shop?serverTimezone="+java, 1))
		c, err := config.Parse("sluice.yaml", []byte(imported(t, file, migrate.Options{})))
		if err != nil || c.MySQL.TimeZone != want {
			t.Errorf("%s gave %+v, %v", java, c, err)
		}
	}
}

func TestRiverMarksWhatItCannotConvert(t *testing.T) {
	const source = "my_user = 'u'\n[[source]]\nschema = 's'\ntables = ['t']\n[[rule]]\nschema = 's'\ntable = 't'\n"
	for rest, want := range map[string]string{
		"parent = 'pid'":                                   `parent = "pid" is not converted`,
		"pipeline = 'geo'":                                 "pipeline geo is not converted",
		"filter = []":                                      "The filter is empty",
		"[rule.field]\na = 'b,geo'":                        `modifier "geo"`,
		"[rule.where]\na = [1]":                            "condition on a is NOT applied",
		"action = 'index'":                                 "rule.action is not converted",
		"[[source]]\nschema = 's'\ntables = ['*']":         "matches * and has no rule",
		"[[rule]]\nschema = 'z'\ntable = 'u'\nindex = 't'": "share an index",
	} {
		c, err := migrate.Import(migrate.File{Text: []byte(source + rest)}, migrate.Options{})
		if written(t, c, err); len(c.TODOs()) != 1 || !strings.Contains(c.TODOs()[0], want) {
			t.Errorf("%s: got the TODOs %q, want one with %q", rest, c.TODOs(), want)
		}
	}
}

// TestSamples pins down, for configurations from public projects, exactly what is left to do.
func TestSamples(t *testing.T) {
	samples := os.Getenv("SLUICE_SAMPLES")
	if samples == "" {
		t.Skip("SLUICE_SAMPLES is not set")
	}
	for path, want := range map[string][]string{
		"dih/ChinaOpenSourceTeam_solr":         {"The * of blog"},
		"dih/MLGB3_solr_books":                 {"did not store", "operator is AND", "set timestamp", "ml1_and_2 is not", "evd is not"},
		"dih/dnephin_TracAdvancedSearchPlugin": {"did not store", "this is a guess"},
		"dih/ianbarber_SolrBTB-Talk":           {"did not store", "no table called st", "define the type text_rev", "DoubleMetaphone"},
		"dih/nurolahzade_tdr_solr":             {"The * of method", "operator is AND"},
		"dih/rounakraj8_solr-mysql-adventure":  {},
		"dih/v5tech_solr-ik-database":          {},
		"dih/vimtaku_solr_example":             {},
		"river/bluesaka.toml":                  {"canal_test_* and has no rule"},
		"river/go-mysql-org.toml":              {"share an index"},
		"river/zeayes.toml":                    {"share an index"},
	} {
		t.Run(path, func(t *testing.T) {
			var options migrate.Options
			path = filepath.Join(samples, path)
			if schemas, _ := filepath.Glob(filepath.Join(path, "*schema*")); len(schemas) > 0 {
				options.Schema, path = new(read(t, schemas[0])), filepath.Join(path, "data-config.xml")
			}
			c, err := migrate.Import(read(t, path), options)
			if _, err := config.Parse("sluice.yaml", []byte(written(t, c, err))); err != nil {
				t.Error(err)
			}
			expectTODOs(t, c, want...)
		})
	}
}

func expectTODOs(t *testing.T, c *migrate.Config, want ...string) {
	t.Helper()
	got := c.TODOs()
	if len(got) != len(want) {
		t.Fatalf("got the TODOs %q, want %q", got, want)
	}
	for i := range got {
		if !strings.Contains(got[i], want[i]) {
			t.Errorf("got the TODO %q, want %q in it", got[i], want[i])
		}
	}
}

// FuzzImport requires that whatever is accepted gives well-formed YAML.
func FuzzImport(f *testing.F) {
	f.Add(read(f, "testdata/data-config.xml").Text, read(f, "testdata/schema.xml").Text)
	f.Add(read(f, "testdata/river.toml").Text, []byte{})
	f.Fuzz(func(t *testing.T, text, schema []byte) {
		var options migrate.Options
		if len(schema) > 0 {
			options.Schema = &migrate.File{Text: schema}
		}
		if c, err := migrate.Import(migrate.File{Text: text}, options); err == nil {
			expectWellFormed(t, c)
		}
	})
}
