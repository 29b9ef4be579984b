package migrate_test

import (
	"strings"
	"testing"

	"sluice/mapping"
	"sluice/mapping/migrate"
)

// newTable takes columns as "name type". The first is the primary key.
func newTable(name string, columns ...string) *mapping.Table {
	t := &mapping.Table{Name: mapping.TableName{Database: "shop", Table: name}}
	for _, column := range columns {
		name, kind, _ := strings.Cut(column, " ")
		t.Columns = append(t.Columns, mapping.Column{Name: name, Type: kind, Length: 100})
	}
	t.Keys = []mapping.Key{{Name: "PRIMARY", Columns: []string{t.Columns[0].Name}, Unique: true}}
	return t
}

func refer(from *mapping.Table, column string, to *mapping.Table, onDelete mapping.Action) {
	from.ForeignKeys = append(from.ForeignKeys, mapping.ForeignKey{
		Columns: []string{column}, Parent: to.Name, ParentColumns: []string{"id"}, OnDelete: onDelete,
	})
}

func shopTables() []*mapping.Table {
	item := newTable("item", "id int", "title varchar", "sku varchar", "imageUrl varchar", "photo blob", "cid int", "seller_id int", "is_deleted tinyint")
	category := newTable("categories", "id int", "parent_id int", "name varchar")
	seller := newTable("seller", "id int", "first_name varchar", "last_name varchar", "passwordHash varchar", "api_key varchar", "deleted_at datetime")
	variant := newTable("variant", "id int", "item_id int", "color varchar", "access_token varchar")
	tag := newTable("tb_tag", "id int", "tag_name varchar")
	link := newTable("item_tag", "id int", "item_id int", "tag_id int")
	session := newTable("sessions", "id varchar", "payload text")
	log := newTable("log", "line text")
	refer(item, "cid", category, "")
	refer(item, "seller_id", seller, "")
	refer(variant, "item_id", item, mapping.Cascade)
	log.Keys = nil
	item.Rows, link.Rows, tag.Rows = 10_000, 30_000, 20
	return []*mapping.Table{category, item, link, log, seller, session, tag, variant}
}

var shop = migrate.Connection{Address: "db:3306", User: "sluice", Database: "shop", NeedsPassword: true}

func TestPropose(t *testing.T) {
	c, err := migrate.Propose(shop, shopTables(), nil)
	compareWithFile(t, written(t, c, err), "testdata/proposed.yaml")
}

func TestProposeNamedTables(t *testing.T) {
	c, err := migrate.Propose(shop, shopTables(), []string{"item_tag", "item", "item"})
	if written(t, c, err); strings.Join(c.Indexes(), " ") != "item_tag item" {
		t.Errorf("got the indexes %v", c.Indexes())
	}
	for table, want := range map[string]string{"iten": `did you mean "item"`, "log": "add a primary key"} {
		if _, err := migrate.Propose(shop, shopTables(), []string{table}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", table, err, want)
		}
	}
}

func TestProposeNeverFallsBackToAllColumns(t *testing.T) {
	c, err := migrate.Propose(shop, []*mapping.Table{newTable("vault", "id binary", "secret varchar")}, []string{"vault"})
	fields, _ := indexOf(t, written(t, c, err), "vault")["fields"].(map[string]any)
	if _, published := fields["secret"]; published || len(fields) == 0 {
		t.Errorf("got the fields %v", fields)
	}
}
