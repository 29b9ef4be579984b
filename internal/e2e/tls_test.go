package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/internal/testbed"
)

type certificate struct {
	*x509.Certificate
	key *rsa.PrivateKey
}

// issue writes NAME.pem and NAME.key into dir. Without an issuer it makes an authority.
func issue(t *testing.T, dir, name string, issuer *certificate) *certificate {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	c := &certificate{key: key, Certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: issuer == nil, BasicConstraintsValid: true,
	}}
	if issuer == nil {
		issuer = c
	}
	der, err := x509.CreateCertificate(rand.Reader, c.Certificate, issuer.Certificate, key.Public(), issuer.key)
	must(t, err)
	for suffix, block := range map[string]*pem.Block{
		".pem": {Type: "CERTIFICATE", Bytes: der},
		".key": {Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)},
	} {
		must(t, os.WriteFile(filepath.Join(dir, name+suffix), pem.EncodeToMemory(block), 0o600))
	}
	return c
}

func TestTLS(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	authority := issue(t, dir, "ca", nil)
	issue(t, dir, "db.test", authority)
	issue(t, dir, "client", authority)
	issue(t, dir, "other-ca", nil)
	r := rigOn(t, testbed.OwnMySQL(t, testbed.MySQLOptions{
		Flags: []string{"--ssl-ca=" + dir + "/ca.pem", "--ssl-cert=" + dir + "/db.test.pem", "--ssl-key=" + dir + "/db.test.key"},
	}))
	r.createLedger(1)

	// The account refuses any connection with less than it requires, the binlog's too.
	cases := []struct{ require, tls, refusal string }{
		{require: "NONE"},
		{require: "SSL"},
		{require: "SSL", tls: "{ca: %[1]s/ca.pem, server_name: db.test}"},
		{require: "X509", tls: "{ca: %[1]s/ca.pem, server_name: db.test, cert: %[1]s/client.pem, key: %[1]s/client.key}"},
		{require: "NONE", tls: "{ca: %[1]s/other-ca.pem, server_name: db.test}", refusal: "certificate"},
		{require: "NONE", tls: "{ca: %[1]s/ca.pem}", refusal: "certificate"},
	}
	// MySQL 5.7 built with yaSSL offers only versions of TLS that are no longer safe. The default must
	// still connect.
	if !strings.Contains(r.value("SELECT @@tls_version"), "TLSv1.2") {
		cases = cases[:1]
	}
	for _, c := range cases {
		r.sql("ALTER USER sluice REQUIRE " + c.require)
		r.settings = nil
		if c.tls != "" {
			r.settings = []string{"tls: " + fmt.Sprintf(c.tls, dir)}
		}
		r.configure(ledger)
		if c.refusal != "" {
			r.requireRefusal("check", 1, c.refusal)
			continue
		}
		r.start()
		r.awaitReady()
		r.sql("UPDATE item SET n = n + 1")
		r.requireAgrees("items", ledgerOracle)
		r.stop()
	}
}
