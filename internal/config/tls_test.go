package config_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestEachLevelOfVerification(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)
	server.StartTLS()
	defer server.Close()
	encode := func(der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	}
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour)}
	stranger, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}

	for setting, accepted := range map[string]bool{
		"true":                                   false,
		"{ca: own}":                              true,
		"{ca: other}":                            false,
		"{ca: own, server_name: db}":             false,
		"{ca: own, server_name: db, verify: ca}": true,
		"{ca: other, verify: ca}":                false,
		"{verify: none}":                         true,
	} {
		text := "mysql: {address: db, user: u, tls: " + setting + "}\nindexes: {}"
		files := []string{"own", encode(server.Certificate().Raw), "other", encode(stranger)}
		c := mustLoad(t, text, files...)
		connection, err := tls.Dial("tcp", server.Listener.Addr().String(), c.MySQL.TLS)
		if err == nil {
			connection.Close()
		}
		if accepted != (err == nil) {
			t.Errorf("tls: %s gave %v", setting, err)
		}
		if !c.MySQL.SameConnection(&mustLoad(t, text, files...).MySQL) {
			t.Errorf("tls: %s differs from itself", setting)
		}
	}
}
