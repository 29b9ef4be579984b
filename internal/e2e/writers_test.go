package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
)

// seedVariable names the environment variable that changes the seed of every random choice. A seed
// fixes what each writer sends and which faults come, though not how they interleave.
const seedVariable = "SLUICE_SEED"

// random returns one of the seed's independent streams of choices.
func (r *rig) random(stream uint64) *rand.Rand {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv(seedVariable), "1"), 10, 64)
	must(r.t, err)
	return rand.New(rand.NewPCG(seed, stream))
}

// mix is a list of statements to draw from, each as often as its weight says. In a statement, {a|b|c}
// stands for one of a, b and c, and {1-9} for a number in that range. Choices may nest.
type mix []struct {
	weight int
	sql    string
}

var innermostChoice = regexp.MustCompile(`\{[^{}]*\}`)

func (m mix) draw(random *rand.Rand) string {
	total := 0
	for _, entry := range m {
		total += entry.weight
	}
	i := 0
	for n := random.IntN(total); n >= m[i].weight; i++ {
		n -= m[i].weight
	}
	return choose(random, m[i].sql)
}

// choose settles the choices in a statement.
func choose(random *rand.Rand, statement string) string {
	for strings.Contains(statement, "{") {
		statement = innermostChoice.ReplaceAllStringFunc(statement, func(choice string) string {
			var low, high int
			if _, err := fmt.Sscanf(choice, "{%d-%d}", &low, &high); err == nil {
				return strconv.Itoa(low + random.IntN(high-low+1))
			}
			options := strings.Split(choice[1:len(choice)-1], "|")
			return options[random.IntN(len(options))]
		})
	}
	return statement
}

// writers send random transactions from several sessions at once.
type writers struct {
	r   *rig
	mix mix
	// exotic adds minimal images, compression, savepoints, rollbacks and XA.
	exotic bool
	// serverDown is set while a lost connection is to be expected.
	serverDown atomic.Bool

	randoms []*rand.Rand
	commits atomic.Int64
	stops   []func()
}

// newWriters returns writers that have not started. Their choices follow from the seed and the stream.
func (r *rig) newWriters(stream uint64, m mix) *writers {
	const sessions = 3
	w := &writers{r: r, mix: m}
	for i := range uint64(sessions) {
		w.randoms = append(w.randoms, r.random(stream<<8|i+1))
	}
	return w
}

func (w *writers) start() {
	for _, random := range w.randoms {
		w.stops = append(w.stops, w.r.repeat(func() error { return w.send(w.transaction(random)) }))
	}
}

// stop returns once no transaction is under way.
func (w *writers) stop() {
	for _, stop := range w.stops {
		stop()
	}
	w.stops = nil
}

// commit returns once that many more transactions have gone through.
func (w *writers) commit(count int64) {
	w.r.t.Helper()
	target := w.commits.Load() + count
	w.r.eventually("the writers", func() bool { return w.commits.Load() >= target || w.r.t.Failed() })
	if w.r.t.Failed() {
		w.r.t.FailNow()
	}
}

func (w *writers) transaction(random *rand.Rand) string {
	some := func() string {
		statements := make([]string, 1+random.IntN(3))
		for i := range statements {
			statements[i] = w.mix.draw(random)
		}
		return strings.Join(statements, "; ")
	}
	if !w.exotic {
		return "BEGIN; " + some() + "; COMMIT"
	}
	session := "SET binlog_row_image = {FULL|FULL|FULL|MINIMAL|NOBLOB}; "
	if w.r.has("8.0") {
		session += "SET binlog_transaction_compression = {OFF|OFF|OFF|ON}; "
	}
	xid := fmt.Sprintf("'%x'", random.Uint64())
	shapes := mix{
		{6, some()},
		{6, "BEGIN; " + some() + "; COMMIT"},
		{1, "BEGIN; " + some() + "; ROLLBACK"},
		{2, "BEGIN; " + some() + "; SAVEPOINT s; " + some() + "; {ROLLBACK TO|RELEASE SAVEPOINT} s; " + some() + "; COMMIT"},
		{2, fmt.Sprintf("XA START %[1]s; %[2]s; XA END %[1]s; XA PREPARE %[1]s; XA {COMMIT|COMMIT|ROLLBACK} %[1]s", xid, some())},
		{1, fmt.Sprintf("XA START %[1]s; %[2]s; XA END %[1]s; XA COMMIT %[1]s ONE PHASE", xid, some())},
	}
	return choose(random, session) + shapes.draw(random)
}

// refusals are the errors that random writes run into: duplicate keys, foreign keys, deadlocks, lock
// timeouts, and tables that DDL has just changed. Any other is a mistake in the test.
var refusals = []uint16{1062, 1761, 1762, 1216, 1217, 1451, 1452, 1205, 1213, 1614, 1412, 1146}

// send runs a script in a session of its own, whose end rolls back whatever an error left open.
func (w *writers) send(script string) error {
	session := w.r.mysql.Open(w.r.db.Name)
	defer session.Close()
	down := w.serverDown.Load()
	// MariaDB does not notice a deadlock between a cascade's row lock and DDL's metadata lock.
	_, err := session.ExecContext(w.r.t.Context(), "SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1; "+script)
	if err == nil {
		w.commits.Add(1)
		return nil
	}
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && slices.Contains(refusals, refusal.Number) {
		return nil
	}
	if down || w.serverDown.Load() {
		time.Sleep(20 * time.Millisecond) // leave the processors to the server that is starting
		return nil
	}
	return fmt.Errorf("%w\nin: %s", err, script)
}

// ledger is a table of plain rows, for tests that need many of them or constant change.
const ledger = "indexes: {items: {table: item}}"

var ledgerOracle = oracle{roots: "SELECT id, id, name, n FROM item"}

func (r *rig) createLedger(rows int) {
	r.t.Helper()
	r.sql("CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(99), n INT); INSERT INTO item SELECT n, CONCAT('商品 ', n), 0 FROM " + numbers(rows) + " ORDER BY n")
}

// churnLedger starts writers that insert, change, move and delete rows all over the ledger.
func (r *rig) churnLedger(rows int) *writers {
	id := fmt.Sprintf("{1-%d}", rows+rows/10)
	w := r.newWriters(0, mix{
		{4, "UPDATE item SET n = n + 1 WHERE id = " + id},
		{2, "INSERT IGNORE INTO item VALUES (" + id + ", '新品', 0)"},
		{1, "UPDATE IGNORE item SET id = " + id + " WHERE id = " + id},
		{1, "DELETE FROM item WHERE id = " + id},
	})
	w.start()
	return w
}
