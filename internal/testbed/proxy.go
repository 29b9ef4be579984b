package testbed

import (
	"bytes"
	"net"
	"sync"
)

// Proxy forwards TCP connections to a server, and fails in the ways that a network does.
type Proxy struct {
	// Address is the host:port that clients dial.
	Address string

	listener net.Listener
	workers  sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond // signalled when the marker or a link's state changes
	target  string
	fault   fault
	marker  []byte // replies that contain it are held, unless it is nil
	holding int
	links   map[*link]struct{}
}

// fault says what becomes of new connections.
type fault int

const (
	noFault fault = iota
	refusing
	dropping
)

// link is one client's connection, and the proxy's own to the server. Proxy.mu guards the flags.
type link struct {
	client, server net.Conn
	dead           bool // swallows everything, and tells neither end that the other has gone
	binlog         bool // has asked MySQL for its binlog
	closed         bool
}

// StartProxy listens on a free loopback port. The caller closes it.
func StartProxy(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", Loopback(0))
	if err != nil {
		return nil, err
	}
	p := &Proxy{Address: listener.Addr().String(), listener: listener, target: target, links: map[*link]struct{}{}}
	p.changed = sync.NewCond(&p.mu)
	p.workers.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.connect(client)
		}
	})
	return p, nil
}

// Cut closes every connection. New ones work.
func (p *Proxy) Cut() { p.update(p.closeLinks) }

// Refuse closes every connection, and each new one until Restore.
func (p *Proxy) Refuse() {
	p.update(func() {
		p.fault = refusing
		p.closeLinks()
	})
}

// Drop makes every connection, and each new one until Restore, lose all data for good without closing.
func (p *Proxy) Drop() {
	p.update(func() {
		p.fault = dropping
		for l := range p.links {
			l.dead = true
		}
	})
}

// HoldReplies delays the replies that contain a marker, which may be empty, until Restore. MySQL's
// binlog runs ahead of them. This works only on connections without TLS.
func (p *Proxy) HoldReplies(marker string) {
	p.update(func() { p.marker = append([]byte{}, marker...) })
}

// Holding reports whether a reply is being held.
func (p *Proxy) Holding() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.holding > 0
}

// Restore ends Refuse, Drop and HoldReplies. Connections that were dropped stay dead.
func (p *Proxy) Restore() { p.update(func() { p.fault, p.marker = noFault, nil }) }

// Redirect closes every connection, and sends new ones to another server.
func (p *Proxy) Redirect(target string) {
	p.update(func() {
		p.target = target
		p.closeLinks()
	})
}

// Close stops the proxy and closes every connection.
func (p *Proxy) Close() error {
	err := p.listener.Close()
	p.Refuse()
	p.workers.Wait()
	return err
}

func (p *Proxy) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

func (p *Proxy) closeLinks() {
	for l := range p.links {
		p.closeLink(l)
	}
}

func (p *Proxy) closeLink(l *link) {
	l.closed = true
	_, _ = l.client.Close(), l.server.Close() // either may be closed already
	delete(p.links, l)
}

func (p *Proxy) connect(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fault == refusing {
		_ = client.Close()
		return
	}
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		_ = client.Close()
		return
	}
	l := &link{client: client, server: server, dead: p.fault == dropping}
	p.links[l] = struct{}{}
	p.workers.Go(func() { p.forward(l, client, server) })
	p.workers.Go(func() { p.forward(l, server, client) })
}

// forward copies one direction of a link.
func (p *Proxy) forward(l *link, from, to net.Conn) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err == nil && p.admit(l, from, buffer[:n]) {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			break
		}
	}
	p.update(func() {
		// A dead link ends only when its client gives up.
		if !l.dead || from == l.client {
			p.closeLink(l)
		}
	})
}

// admit waits while data is held, and reports whether it is to be passed on.
func (p *Proxy) admit(l *link, from net.Conn, data []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if from == l.client {
		l.binlog = l.binlog || asksForBinlog(data)
	}
	for from == l.server && p.marker != nil && !l.binlog && !l.closed && bytes.Contains(data, p.marker) {
		p.holding++
		p.changed.Wait()
		p.holding--
	}
	return !l.dead
}

// asksForBinlog reports whether data is one whole COM_BINLOG_DUMP or COM_BINLOG_DUMP_GTID packet: three
// bytes of length, the sequence number 0, then the command.
func asksForBinlog(data []byte) bool {
	const header, dump, dumpGTID = 4, 0x12, 0x1e
	if len(data) <= header {
		return false
	}
	length := int(data[0]) | int(data[1])<<8 | int(data[2])<<16
	return length == len(data)-header && data[3] == 0 && (data[header] == dump || data[header] == dumpGTID)
}
