package ui_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"sluice/internal/ui"
)

func get(path string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	ui.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, ui.Prefix+path, nil))
	return reply
}

// TestEveryFileIsReachedAndLocal follows the page's references from file to file.
func TestEveryFileIsReachedAndLocal(t *testing.T) {
	reference := regexp.MustCompile(`(?:src="|<link [^>]*href="|} from "|\burl\()([^")]*)`)
	reached := map[string]bool{"": true}
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		reply := get(queue[0])
		if reply.Code != http.StatusOK {
			t.Fatalf("%q: status %d", queue[0], reply.Code)
		}
		if policy := reply.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%q has the policy %q", queue[0], policy)
		}
		for _, match := range reference.FindAllStringSubmatch(reply.Body.String(), -1) {
			if name := strings.TrimPrefix(match[1], "./"); !reached[name] {
				reached[name], queue = true, append(queue, name)
			}
		}
	}
	files, err := os.ReadDir("static")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if !reached[file.Name()] && file.Name() != "index.html" {
			t.Errorf("nothing refers to %s", file.Name())
		}
	}
}
