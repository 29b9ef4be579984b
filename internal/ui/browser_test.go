//go:build peers

package ui_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/internal/testbed"
)

// patience bounds every wait. It ends a test that hangs, and says nothing about speed.
const patience = time.Minute

var chromium = testbed.Program{
	Name: "chromium", Executable: "bin/chromium",
	Commands: []string{"chromium", "chromium-browser", "google-chrome"}, Apt: []string{"chromium"},
}

// browser drives one tab of headless Chromium through the DevTools protocol, over a pair of pipes.
type browser struct {
	t                 *testing.T
	commands, replies *os.File
	reader            *bufio.Reader
	session           string
	lastID            int
	// faults holds the page's uncaught exceptions, and what its security policy refused.
	faults []string
}

type object = map[string]any

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	executable, err := chromium.Find(t.Context())
	must(t, err)
	dir := t.TempDir()
	cmd := exec.Command(executable, "--headless", "--remote-debugging-pipe", "--user-data-dir="+dir, "--window-size=1280,900",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // Chromium does not start as root without it
	}
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	defer theirCommands.Close()
	defer theirReplies.Close()
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	process, err := testbed.StartProcess(cmd, filepath.Join(dir, "log"))
	must(t, err)

	b := &browser{t: t, commands: commands, replies: replies, reader: bufio.NewReader(replies)}
	t.Cleanup(func() {
		process.Kill()
		commands.Close()
		replies.Close()
		for _, fault := range b.faults {
			t.Errorf("the page reported: %s", fault)
		}
	})
	var tab struct{ TargetID, SessionID string }
	must(t, b.send("Target.createTarget", object{"url": "about:blank"}, &tab))
	must(t, b.send("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab))
	b.session = tab.SessionID
	b.do("Runtime.enable", nil)
	b.do("Log.enable", nil)
	return b
}

// send runs a command, and notes the faults among the events that come before its reply.
func (b *browser) send(method string, parameters object, result any) error {
	b.t.Helper()
	b.lastID++
	command, err := json.Marshal(struct {
		ID         int    `json:"id"`
		Method     string `json:"method"`
		Parameters object `json:"params,omitempty"`
		Session    string `json:"sessionId,omitempty"`
	}{b.lastID, method, parameters, b.session})
	must(b.t, err)
	_, err = b.commands.Write(append(command, 0))
	must(b.t, err)
	must(b.t, b.replies.SetReadDeadline(time.Now().Add(patience)))
	for {
		text, err := b.reader.ReadString(0)
		must(b.t, err)
		var message struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
		}
		must(b.t, json.Unmarshal([]byte(text[:len(text)-1]), &message))
		switch {
		case message.Method == "Runtime.exceptionThrown", message.Method == "Log.entryAdded" && strings.Contains(text, `"source":"security"`):
			b.faults = append(b.faults, text)
		case message.ID != b.lastID:
		case message.Error != nil:
			return fmt.Errorf("%s: %s", method, message.Error)
		default:
			return json.Unmarshal(message.Result, result)
		}
	}
}

func (b *browser) do(method string, parameters object) {
	b.t.Helper()
	must(b.t, b.send(method, parameters, new(object)))
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.do("Page.navigate", object{"url": url})
}

// evaluate returns an expression's value as text. It is empty if there is none, as while a page loads.
func (b *browser) evaluate(expression string) string {
	b.t.Helper()
	var reply struct{ Result struct{ Value string } }
	if b.send("Runtime.evaluate", object{"expression": fmt.Sprintf("String((%s) ?? '')", expression)}, &reply) != nil {
		return ""
	}
	return reply.Result.Value
}

// await polls an expression until its value holds the text, and returns that value.
func (b *browser) await(expression, text string) string {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		got := b.evaluate(expression)
		if strings.Contains(got, text) {
			return got
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s is %q, want %q in it. The page reads:\n%s", expression, got, text, b.evaluate("document.body.innerText"))
		}
	}
}

// see waits until the elements that match the selector hold the text, and returns all their text.
func (b *browser) see(selector, text string) string {
	b.t.Helper()
	return b.await(fmt.Sprintf("[...document.querySelectorAll(%q)].map((e) => e.textContent).join('|')", selector), text)
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q).click() ?? 'clicked'", selector), "clicked")
}

func (b *browser) press(key string) {
	b.t.Helper()
	event := object{"type": "keyDown", "key": key}
	if key == "Enter" {
		event["text"] = "\r"
	}
	b.do("Input.dispatchKeyEvent", event)
	b.do("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key})
}

// write types into whatever has the focus.
func (b *browser) write(text string) {
	b.t.Helper()
	b.do("Input.insertText", object{"text": text})
}
