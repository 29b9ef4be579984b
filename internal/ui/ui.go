// Package ui serves the web page that is built into the binary.
//
// The files hold no data, so they need no key. The page gets all that it shows from the HTTP API,
// by relative URLs, and asks for a key when the API wants one.
package ui

import (
	"embed"
	"io/fs"
	"net/http"
)

// Prefix is the path that the handler expects to be mounted at.
const Prefix = "/ui/"

// policy lets the page load and call its own origin only, and makes the browser refuse any attempt
// to turn a string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var static embed.FS

// Handler serves the page under Prefix.
func Handler() http.Handler {
	root, _ := fs.Sub(static, "static") // fails only on a malformed name
	files := http.StripPrefix(Prefix, http.FileServerFS(root))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
}
