package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"sluice/internal/testbed"
)

// replicaPair starts a primary with GTIDs and a replica of it, whose flags say whether it logs what it applies.
func replicaPair(t *testing.T, logUpdates string) (primary, replica *rig) {
	t.Parallel()
	primary = rigOn(t, testbed.OwnMySQL(t, testbed.MySQLOptions{GTID: true}))
	server := testbed.OwnMySQL(t, testbed.MySQLOptions{GTID: true, Flags: []string{"--log-slave-updates=" + logUpdates, "--loose-replica-preserve-commit-order=" + logUpdates}})
	host, port, err := net.SplitHostPort(primary.mysql.Address)
	must(t, err)
	follow := fmt.Sprintf("CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %s, MASTER_USER = '%s', MASTER_PASSWORD = '%s', ", host, port, primary.user, primary.password)
	switch {
	case primary.has("mariadb"):
		follow += "MASTER_USE_GTID = slave_pos; START SLAVE"
	case primary.has("8.0"):
		follow = strings.NewReplacer("MASTER TO", "REPLICATION SOURCE TO", "MASTER_", "SOURCE_").Replace(follow)
		follow += "SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1; START REPLICA"
	default:
		follow += "MASTER_AUTO_POSITION = 1; START SLAVE"
	}
	server.Database(t, "").Run(follow)
	primary.awaitReplica(server)
	replica = rigOn(t, server)
	replica.loginLike(primary)
	replica.password = primary.password
	return primary, replica
}

// awaitReplica returns once a replica has applied all that this server has committed.
func (r *rig) awaitReplica(replica *testbed.MySQL) {
	r.t.Helper()
	executed, wait := "SELECT @@GLOBAL.gtid_executed", "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?)"
	if r.has("mariadb") {
		executed, wait = "SELECT @@gtid_binlog_pos", "SELECT MASTER_GTID_WAIT(?, ?)"
	}
	if result := replica.Database(r.t, "").Rows(wait, r.value(executed), patience.Seconds())[0][0]; result != "0" {
		r.t.Fatalf("the replica does not catch up:\n%s", replica.Process().LogTail())
	}
}

func (r *rig) stopReplicating() {
	if r.has("8.0") {
		r.sql("STOP REPLICA; RESET REPLICA ALL")
	} else {
		r.sql("STOP SLAVE; RESET SLAVE ALL")
	}
}

func TestFailover(t *testing.T) {
	primary, replica := replicaPair(t, "ON")
	primary.address = fmt.Sprintf("[%q, %q]", primary.mysql.Address, replica.mysql.Address)
	primary.runLedgerDurably(1000)
	writers := primary.churnLedger(1000)
	writers.commit(100)
	// Now some of the primary's commits can be had only from the replica. After a kill -9 this soon after
	// the snapshot, the checkpoint might not yet say how far that had read, and a reconcile would be right.
	primary.stop()
	writers.commit(100)
	writers.stop()
	primary.awaitReplica(replica.mysql)
	primary.mysql.Kill()
	primary.start()

	replica.stopReplicating()
	replica.sql("UPDATE item SET n = n + 1 WHERE id < 10")
	primary.requireEqual("after the failover", replica.ask(ledgerOracle), primary.documents("items"))
	primary.requireOnlyStreamed()
}

// The index has seen commits that die with the primary.
func TestFailoverToAReplicaThatLags(t *testing.T) {
	primary, replica := replicaPair(t, "ON")
	primary.address = fmt.Sprintf("[%q, %q]", primary.mysql.Address, replica.mysql.Address)
	primary.runLedgerDurably(10)
	primary.awaitReplica(replica.mysql)
	replica.stopReplicating()
	primary.sql("DELETE FROM item WHERE id = 1; INSERT INTO item VALUES (11, 'lost', 0)")
	primary.requireAgrees("items", ledgerOracle)

	primary.mysql.Kill()
	replica.sql("UPDATE item SET n = 1 WHERE id = 2; UPDATE item SET n = 1 WHERE id = 3; UPDATE item SET n = 1 WHERE id = 4")
	primary.requireEqual("after the failover", replica.ask(ledgerOracle), primary.documents("items"))
}

// Even MySQL 9.6 may leave cascades out of a replica's binlog.
func TestFollowsAReplica(t *testing.T) {
	primary, replica := replicaPair(t, "ON")
	primary.sql(`CREATE TABLE shop (id INT PRIMARY KEY); INSERT INTO shop VALUES (1), (2);
		CREATE TABLE item (id INT PRIMARY KEY, shop_id INT, FOREIGN KEY (shop_id) REFERENCES shop (id) ON DELETE CASCADE);
		INSERT INTO item VALUES (1, 1), (2, 2)`)
	primary.awaitReplica(replica.mysql)
	replica.run("indexes: {items: {table: item, where: id > 0}}")
	primary.sql("DELETE FROM shop WHERE id = 1; INSERT INTO item VALUES (3, 2)")
	primary.awaitReplica(replica.mysql)
	replica.expect("items", "{2: {id: 2, shop_id: 2}, 3: {id: 3, shop_id: 2}}")
}

func TestRefusesAReplicaThatLogsNothing(t *testing.T) {
	primary, replica := replicaPair(t, "OFF")
	primary.createLedger(1)
	primary.awaitReplica(replica.mysql)
	replica.configure(ledger)
	replica.requireRefusal("run", 1, "_updates")

	// The same setting does no harm on a primary.
	replica.stopReplicating()
	replica.run(ledger)
	replica.sql("UPDATE item SET n = 1")
	replica.requireAgrees("items", ledgerOracle)
}
