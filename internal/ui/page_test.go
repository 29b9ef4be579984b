//go:build peers

package ui_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"sluice/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	readKey  = "read-0123456789abcdef"
	adminKey = "admin-0123456789abcdef"

	markup = `<img src=x onerror="window.ran=1"><script>window.ran=1</script> <em>无线耳机</em> &amp;`
	// awkward must stay text in the page, in a shell and in a Solr query.
	awkward = `<b>it's "$HOME" \ }</b>`
)

// page is the web page, open on a daemon with keys.
type page struct {
	*browser
	db     *testbed.Database
	sluice *testbed.Sluice
}

func openPage(t *testing.T) page {
	t.Helper()
	server := testbed.SharedMySQL(t)
	db := server.NewDatabase(t)
	db.Run("CREATE TABLE item (code VARCHAR(40) PRIMARY KEY, title VARCHAR(200), brand VARCHAR(40), serial BIGINT UNSIGNED, note TEXT)")
	for i := range 25 {
		db.Run("INSERT INTO item VALUES (?, ?, ?, ?, NULL)", fmt.Sprint("c", i), fmt.Sprint("保温杯 ", i), []string{"星澜", awkward}[i%2], i)
	}
	db.Run("INSERT INTO item VALUES ('<i>1</i>', ?, '云雀', 18446744073709551615, NULL), ('<u>big</u>', 'big', NULL, 0, REPEAT('x', 5000))", markup)

	sluice, err := testbed.NewSluice(testbed.SharedBinary(t), t.TempDir())
	must(t, err)
	must(t, sluice.Configure(fmt.Sprintf(`
mysql: {address: %s, user: %s, password: %s, database: %s}
keys: [{key: %s, role: read}, {key: %s, role: admin}]
indexes:
  items: {table: item, max_document_bytes: 2048, fields: {title: , brand: string, serial: , note: }}`,
		server.Address, server.User, server.Password, db.Name, readKey, adminKey)))
	must(t, sluice.Start(t.Context()))
	t.Cleanup(sluice.Kill)

	p := page{startBrowser(t), db, sluice}
	p.open(sluice.URL() + "/")
	return p
}

func (p page) enterKey(key string) {
	p.t.Helper()
	p.await("document.activeElement.id", "key")
	p.evaluate("window.stale = true")
	p.write(key)
	p.press("Enter")
	p.await("!window.stale && document.readyState", "complete")
}

func (p page) search(text string) {
	p.t.Helper()
	p.press("/")
	p.await("document.activeElement.id", "query")
	p.write(text)
	p.press("Escape")
}

// requireOnlyText fails if any of the rows' markup became an element, or ran.
func (p page) requireOnlyText() {
	p.t.Helper()
	if got := p.evaluate("document.querySelectorAll('main :is(img, script, em, b, i, u)').length + ' ' + window.ran"); got != "0 undefined" {
		p.t.Errorf("elements from rows, and whether they ran: %s", got)
	}
}

func TestPage(t *testing.T) {
	p := openPage(t)
	// Each step starts where the one before it ended.
	for _, step := range []func(page){
		page.asksForKey, page.showsLiveChanges, page.keepsMarkupAsText, page.pagesAndFilters, page.givesCommandsThatRun,
		page.analyses, page.needsAdminKey, page.listsRejections, page.maintains, page.noticesOutage,
	} {
		step(p)
	}
}

func (p page) asksForKey() {
	p.see("#key-reason", "asks for one of the keys")
	p.enterKey("wrong")
	p.see("#key-reason", "not accepted")
	p.enterKey(readKey)
	p.see("[data-index=items] .state", "streaming")
}

func (p page) showsLiveChanges() {
	p.see(".size strong", "26")
	p.db.Run("INSERT INTO item (code, title) VALUES ('new', '机械键盘')")
	p.see(".size strong", "27")
	p.await("document.querySelector('.chart.rate .line').getAttribute('d')", "L")
}

func (p page) keepsMarkupAsText() {
	p.search("耳机")
	p.see(".hit mark", "耳机")
	if title := p.see(".hit h2", ""); title != markup {
		p.t.Errorf("the highlighted title is %q, want %q", title, markup)
	}
	p.see(".hit dd", "18446744073709551615")
	p.press("j")
	p.press("Enter")
	p.see(".hit pre", `"serial": 18446744073709551615`)
	p.requireOnlyText()

	p.search("serial:many")
	p.see(".search .notice", "many")
}

func (p page) pagesAndFilters() {
	p.search("保温杯")
	p.see("#total", "25 documents")
	p.press("n")
	p.see(".pager", "Page 2 of 3")
	p.click("[data-facet=brand] button:nth-of-type(2)")
	p.see("#total", "12 documents")
	p.see(".chip", awkward)
	p.requireOnlyText()

	p.evaluate("history.back()")
	p.see(".pager", "Page 2 of 3")
	p.evaluate("history.forward()")
	p.see("#total", "12 documents")
}

func (p page) givesCommandsThatRun() {
	p.click("#show-request")
	for dialect, want := range map[string]string{"Elasticsearch": `"total":{"value":12`, "Solr": `"numFound":12`} {
		p.evaluate(fmt.Sprintf("(dialect.value = %q, dialect.dispatchEvent(new Event('change')))", dialect))
		command := p.see("#command", "$SLUICE_KEY")
		shell := exec.CommandContext(p.t.Context(), "sh", "-c", command)
		shell.Env = append(os.Environ(), "SLUICE_KEY="+readKey)
		reply, err := shell.CombinedOutput()
		if compact := strings.Join(strings.Fields(string(reply)), ""); err != nil || !strings.Contains(compact, want) || strings.Contains(command, readKey) {
			p.t.Errorf("%s\ngave %v %s\nwant %s, and no key in the command", command, err, reply, want)
		}
	}
}

func (p page) analyses() {
	p.press("3")
	p.await("(text.focus(), text.select(), document.activeElement.id)", "text")
	p.write("<b>无线耳机</b> ＷｉＦｉ")
	p.press("Escape")
	p.see("[data-analyser=ik_smart] li span", "wifi")
	p.see("[data-analyser=ik_max_word] li span", "|耳机|")
	p.requireOnlyText()
}

func (p page) needsAdminKey() {
	p.press("1")
	p.click("#verify")
	p.see(".notice.bad", "admin")
	p.click("#change-key")
	p.enterKey(adminKey)
	p.see("h1", "items")
}

func (p page) listsRejections() {
	p.press("4")
	p.see(".rejected code", "<u>big</u>")
	p.requireOnlyText()
	p.click("#retry")
	p.see(".notice.info", "tried again")
	p.db.Run("UPDATE item SET note = NULL")
	p.see(".empty", "No rejected documents")
}

func (p page) maintains() {
	p.press("1")
	p.click("#verify")
	p.see(".notice.good", "checked 28 rows")
	p.db.Run("SET sql_log_bin = 0; DELETE FROM item WHERE code = '<i>1</i>'")
	p.click("#repair")
	p.see(".notice.warn", "Repaired 0 missing, 0 different and 1 extra")
	p.requireOnlyText()

	p.click("#pause")
	p.see(".title .state", "paused")
	p.click("#pause")
	p.see(".title .state", "streaming")

	p.click("#reindex")
	p.click("#confirm-dialog[open] .primary")
	p.see(".facts", "Generation2")

	p.await("(document.getElementById('preview-id').focus(), document.activeElement.id)", "preview-id")
	p.write("new")
	p.press("Enter")
	p.see("#view pre", "机械键盘")
}

func (p page) noticesOutage() {
	must(p.t, p.sluice.Stop())
	p.see("#offline:not([hidden])", "does not answer")
	must(p.t, p.sluice.Start(p.t.Context()))
	p.await("offline.hidden", "true")
}
