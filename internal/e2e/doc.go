// Package e2e tests the built binary from outside, against real servers. See docs/testing.md.
package e2e
