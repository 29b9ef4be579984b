// Package binlog turns replication events into committed transactions.
package binlog

import (
	"time"

	"sluice/canal/position"
)

// Transaction is a committed transaction, a piece of a large one, or only news that the binlog has
// moved on. It is never changed once it has been handed out.
type Transaction struct {
	// End is where it ends. That of a piece is no edge, and its GTIDs hold the whole transaction.
	End   position.Position
	Items []Item
	// Bytes is about the memory that the items hold.
	Bytes int
	Kind  Kind
	// GTID holds just this transaction, on MySQL. Anonymous reports that it has none there.
	GTID      position.GTIDs
	Anonymous bool
	// Committed is by the server's clock, in whole seconds where that is all it logs.
	Committed time.Time
	// Uncertain reports that some of the rows may have been rolled back.
	Uncertain bool
	// XA is the transaction's part in a two-phase commit. XID, in the last piece, is its gtrid and bqual in hex.
	XA  XAStep
	XID string
}

// Kind says what a Transaction stands for.
type Kind int

// The kinds of Transaction.
const (
	// Whole is a transaction, or the last piece of one.
	Whole Kind = iota
	// Piece is a part of a transaction, with more to follow.
	Piece
	// Passage is what lies between transactions, such as the start of a file.
	Passage
	// Heartbeat says that the server had nothing more to send.
	Heartbeat
)

// XAStep is a step of a two-phase commit. The rows come with the first, and count only after XACommit.
type XAStep int

// The steps. A transaction that commits in one phase has XAPrepare until its last piece, which has XAOnePhase.
const (
	NotXA XAStep = iota
	XAPrepare
	XAOnePhase
	XACommit
	XARollback
)

// Item is one thing that happened. Exactly one field is set.
type Item struct {
	Rows *Rows
	DDL  *DDL
	// Gap says why any row of any table may have changed unseen.
	Gap string
}
