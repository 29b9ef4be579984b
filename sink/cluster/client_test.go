package cluster

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sluice/sink"
)

func newTestClient(t *testing.T, config Config) *Client {
	t.Helper()
	config.Index = "items"
	client, err := NewClient(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestClientSendsCredentialsOverVerifiedTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "ApiKey secret" && got != "Basic bWU6c2VjcmV0" {
			http.Error(w, "wrong: "+got, http.StatusUnauthorized)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	trusting := &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}

	for name, test := range map[string]struct {
		config Config
		want   string
	}{
		"key":       {config: Config{TLS: trusting, APIKey: "secret"}},
		"password":  {config: Config{TLS: trusting, User: "me", Password: "secret"}},
		"wrong key": {config: Config{TLS: trusting, APIKey: "secret2"}, want: "api_key"},
		"untrusted": {config: Config{APIKey: "secret"}, want: "certificate"},
	} {
		test.config.URLs = []string{server.URL}
		err := newTestClient(t, test.config).Call(t.Context(), http.MethodGet, "/", nil, nil)
		if (err == nil) != (test.want == "") || err != nil && (!strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s: got %v, want %q and no secret", name, err, test.want)
		}
	}
}

func TestClientLeavesANodeThatFails(t *testing.T) {
	node := func(status int) *httptest.Server {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(server.Close)
		return server
	}
	gone, sick, well := node(http.StatusOK), node(http.StatusServiceUnavailable), node(http.StatusOK)
	gone.Close()
	client := newTestClient(t, Config{URLs: []string{gone.URL, sick.URL, well.URL}})

	// The sick node may have acted on the request, so only the caller may send it again.
	if err := client.Call(t.Context(), http.MethodPost, "/", nil, nil); Status(err) != http.StatusServiceUnavailable || !errors.Is(err, sink.ErrUnavailable) {
		t.Errorf("the first call gave %v", err)
	}
	for range 3 {
		if err := client.Call(t.Context(), http.MethodPost, "/", nil, nil); err != nil {
			t.Error(err)
		}
	}
}

func TestBadConfigurationsNameTheFixAndNoSecret(t *testing.T) {
	urls := []string{"http://127.0.0.1:1"}
	for want, config := range map[string]Config{
		"needs a url":      {Index: "items"},
		"lower-case":       {URLs: urls, Index: "Items"},
		"must look like":   {URLs: []string{"me:secret@127.0.0.1:1"}, Index: "items"},
		"user and passw":   {URLs: []string{"http://me:secret@127.0.0.1:1"}, Index: "items"},
		"keep one":         {URLs: urls, Index: "items", User: "me", APIKey: "secret"},
		"no user":          {URLs: urls, Index: "items", Password: "secret"},
		"start with https": {URLs: urls, Index: "items", TLS: &tls.Config{}},
		"negative":         {URLs: urls, Index: "items", Shards: -1},
	} {
		if _, err := NewClient(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
