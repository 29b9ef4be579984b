package testbed

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"testing"
	"time"
)

// echoProxy starts a proxy to a server that sends back whatever it gets.
func echoProxy(t *testing.T) *Proxy {
	listener, err := net.Listen("tcp", Loopback(0))
	if err != nil {
		t.Fatal(err)
	}
	var workers sync.WaitGroup
	workers.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			workers.Go(func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			})
		}
	})
	proxy, err := StartProxy(listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(proxy.Close(), listener.Close()); err != nil {
			t.Error(err)
		}
		workers.Wait()
	})
	return proxy
}

// expect sends text, then requires the outcome of reading a byte: "echo", "silence" or "closed".
func expect(t *testing.T, conn net.Conn, text, want string) {
	t.Helper()
	wait := time.Minute
	if want == "silence" {
		wait = 50 * time.Millisecond
	}
	_, _ = io.WriteString(conn, text) // the read tells what became of it
	_ = conn.SetReadDeadline(time.Now().Add(wait))
	got := "closed"
	if _, err := conn.Read(make([]byte, 64)); err == nil {
		got = "echo"
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		got = "silence"
	}
	if got != want {
		t.Fatalf("sent %q: got %s, want %s", text, got, want)
	}
}

func TestProxyFaults(t *testing.T) {
	proxy := echoProxy(t)
	dial := func(want string) net.Conn {
		t.Helper()
		conn, err := net.Dial("tcp", proxy.Address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		expect(t, conn, "a", want)
		return conn
	}

	conn := dial("echo")
	proxy.Cut()
	expect(t, conn, "a", "closed")

	conn = dial("echo")
	proxy.Drop()
	dial("silence")
	proxy.Restore()
	expect(t, conn, "a", "silence")

	proxy.Refuse()
	dial("closed")
	proxy.Restore()

	proxy.HoldReplies("x")
	query, binlog := dial("echo"), dial("echo")
	expect(t, binlog, "\x02\x00\x00\x00\x12x", "echo")
	expect(t, query, "x", "silence")
	proxy.Restore()
	expect(t, query, "", "echo")
}
