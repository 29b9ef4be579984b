// Package source holds everything that sluice asks of MySQL in SQL.
package source

import "crypto/tls"

// Config says how to reach MySQL.
type Config struct {
	// Addresses are tried in turn. Each is host:port or the path of a socket.
	Addresses []string
	User      string
	Password  string
	// TLS, when set, is required of the server. An empty ServerName stands for the address's host.
	// When it is nil, TLS is used without verification if the server offers it.
	TLS *tls.Config
	// DisableTLS keeps connections plain even if the server offers TLS.
	DisableTLS bool
}
