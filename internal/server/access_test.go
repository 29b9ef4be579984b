package server

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/internal/config"
)

// newRequest takes headers as "Name: value".
func newRequest(method, target string, headers ...string) *http.Request {
	r := httptest.NewRequest(method, target, nil)
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		r.Header.Set(name, value)
	}
	return r
}

func TestWaysToSendAKey(t *testing.T) {
	a := newAccess(config.HTTP{Keys: []config.Key{{Secret: "re:ad", Role: config.Read}, {Secret: "admin", Role: config.Admin}}})
	encode := func(pair string) string { return base64.StdEncoding.EncodeToString([]byte(pair)) }
	for authorization, want := range map[string]config.Role{
		"Bearer admin":                  config.Admin,
		"bearer  re:ad":                 config.Read,
		"ApiKey admin":                  config.Admin,
		"ApiKey " + encode("id:admin"):  config.Admin,
		"Basic " + encode("solr:re:ad"): config.Read,
		"Basic " + encode(":admin"):     config.Admin,
		"Basic " + encode("admin:"):     "",
		"Basic " + encode("admin"):      "",
		"Basic admin":                   "",
		"Bearer admi":                   "",
		"Bearer admin2":                 "",
		"Bearer ADMIN":                  "",
		"Bearer":                        "",
		"admin":                         "",
		"":                              "",
	} {
		var got config.Role
		g, err := a.authenticate(newRequest("GET", "/", "Authorization: "+authorization))
		if err == nil {
			got = g.Role
		} else if statusOf(err) != http.StatusUnauthorized {
			t.Errorf("%q is refused with %d", authorization, statusOf(err))
		}
		if got != want {
			t.Errorf("%q gives the role %q, want %q", authorization, got, want)
		}
	}
}

func TestHostsWithoutKeys(t *testing.T) {
	a := newAccess(config.HTTP{Listen: "Box.example:8983", Hosts: []string{"search.example"}})
	for host, want := range map[string]bool{
		"127.0.0.1:8983": true, "10.1.2.3": true, "[::1]:8983": true, "[::ffff:10.0.0.1]": true, "": true,
		"localhost:8983": true, "LOCALHOST.": true, "app.localhost": true, "sluice:8983": true,
		"Search.Example:443": true, "box.example:8983": true,
		"other.example:8983": false, "localhost.example": false, "127.0.0.1.example": false, "x.search.example": false, "a.notlocalhost": false,
	} {
		if got := a.isOwnHost(host); got != want {
			t.Errorf("isOwnHost(%q) = %t", host, got)
		}
	}
}

func TestWhosePageARequestComesFrom(t *testing.T) {
	const refused, browser = page(255), "User-Agent: Mozilla/5.0"
	a := newAccess(config.HTTP{CORS: []string{"https://shop.example"}})
	for _, test := range []struct {
		want    page
		method  string
		headers []string
	}{
		{ownPage, "POST", nil},
		{ownPage, "GET", []string{"Sec-Fetch-Mode: cors"}}, // as Node's fetch sends it
		{ownPage, "GET", []string{browser, "Sec-Fetch-Site: none"}},
		{ownPage, "POST", []string{browser, "Sec-Fetch-Site: same-origin", "Origin: https://proxy.example"}},
		{ownPage, "POST", []string{browser, "Origin: http://10.0.0.1:8983"}},
		{unknownPage, "GET", []string{browser}},
		{otherSite, "POST", []string{browser, "Sec-Fetch-Site: cross-site", "Origin: https://shop.example"}},
		{otherSite, "GET", []string{browser, "Origin: https://shop.example"}},
		{refused, "GET", []string{browser, "Sec-Fetch-Site: cross-site"}},
		{refused, "GET", []string{browser, "Sec-Fetch-Site: same-site"}},
		{refused, "POST", []string{browser, "Origin: http://10.0.0.1:3000"}},
		{refused, "POST", []string{browser, "Origin: null"}},
		{refused, "POST", []string{browser, "Origin: http://shop.example"}},
	} {
		reply := http.Header{}
		got, err := a.checkPage(reply, newRequest(test.method, "http://10.0.0.1:8983/items/_search", test.headers...))
		if err != nil {
			got = refused
		}
		if shared := reply.Get("Access-Control-Allow-Origin") != ""; got != test.want || shared != (got == otherSite) {
			t.Errorf("%s %q: page %d, want %d; reply headers %v", test.method, test.headers, got, test.want, reply)
		}
	}
}
