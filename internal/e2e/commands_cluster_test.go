//go:build peers

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestAnIndexMovesToAClusterAndBack(t *testing.T) {
	c := newClusterRig(t)
	c.editConfig, c.readElsewhere = nil, nil
	c.sql(phonesTable)
	inCluster := func(more string) string {
		return fmt.Sprintf("indexes: {items: {table: item, tombstone: gone, sink: {type: opensearch, url: %q, index: %sitems%s}}}", c.gateway.URL, c.prefix, more)
	}
	catchUp := func() { c.answers(http.StatusOK, "GET /_sluice/indexes/items/wait?"+caughtUp()) }
	c.run(phonesIndex)

	c.configure(inCluster(""))
	c.prints(0, "reload", "move", c.gateway.URL)
	catchUp()
	c.prints(2, "search items 手机", c.gateway.URL)
	c.prints(1, "backup saved", "no index is embedded")
	c.prints(0, "drop items") // the embedded copy

	c.configure(inCluster(", timeout: 1m"))
	c.prints(0, "reload", "sink")
	c.prints(1, "drop items", "in use")
	c.sql("UPDATE item SET gone = 0")
	catchUp()
	if stored := c.stored("items"); len(stored) != 3 {
		t.Fatalf("the cluster holds %v", stored)
	}

	c.configure(phonesIndex)
	c.prints(0, "reload", "move")
	c.prints(0, "drop items") // the cluster's copy
	if left := string(c.byHand("GET", "items*/_settings", "")); strings.TrimSpace(left) != "{}" {
		t.Errorf("the cluster still has %s", left)
	}
	if c.count("items", "*:*") != 3 {
		t.Error("the embedded index has suffered")
	}
}
