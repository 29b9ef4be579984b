package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// samplesVariable names the environment variable that holds the folder of public sample data.
const samplesVariable = "SLUICE_SAMPLES"

// samplePath returns the path of a file in the samples' folder, or skips the test if there is none.
func samplePath(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv(samplesVariable)
	if dir == "" {
		t.Skipf("%s is not set", samplesVariable)
	}
	return filepath.Join(dir, name)
}

// loadSample runs a dump from the samples' folder.
func (r *rig) loadSample(name string) {
	r.t.Helper()
	dump, err := os.ReadFile(samplePath(r.t, name))
	must(r.t, err)
	// DELIMITER is for the command-line client. The server finds the end of a routine by itself.
	script := regexp.MustCompile(`(?m)^DELIMITER .*$`).ReplaceAllString(string(dump), "")
	r.sql("SET autocommit = 0;" + regexp.MustCompile(`(?m)(;;|//|\$\$)\s*$`).ReplaceAllString(script, ";") + "\nCOMMIT")
}

func TestWordsFindWhatLikeFinds(t *testing.T) {
	r := newRig(t)
	r.loadSample("tb_item.sql")
	r.run("indexes:\n  items: {table: tb_item}")

	words := strings.Fields(`手机 联通 电信 移动 三星 黑色 白色 金色 双卡 智能 电视 液晶 液晶电视 英寸 高清 网络 老人 苹果 华为 小米 诺基亚
		飞利浦 联想 中兴 合约 套装 标准 商务 翻盖 内存 平板 超薄 时尚 经典 珍珠 香槟 双核 版本 冰箱`)
	for _, title := range r.db.Rows("SELECT title FROM tb_item") {
		for _, character := range title[0] {
			if unicode.Is(unicode.Han, character) {
				words = append(words, string(character))
			}
		}
	}
	slices.Sort(words)
	words = slices.Compact(words)
	if len(words) < 300 {
		t.Fatalf("only %d words to try", len(words))
	}
	for _, word := range words {
		want := []string{}
		for _, row := range r.db.Rows("SELECT id FROM tb_item WHERE title LIKE ? ORDER BY id", "%"+word+"%") {
			want = append(want, row[0])
		}
		r.requireSame(word, want, r.find("items", "title:"+word))
	}
}

const sakilaIndex = `indexes:
  films:
    table: sakila.film
    fields: {title: , description: , release_year: , rental_rate: , rating: }
    children:
      language: {table: sakila.language, join: {language_id: language_id}, fields: {language: {column: name}}}
      original: {table: sakila.language, join: {language_id: original_language_id}, fields: {original_language: {column: name}}}
      cast:
        table: sakila.film_actor
        join: {film_id: film_id}
        children:
          actor: {table: sakila.actor, join: {actor_id: actor_id}, fields: {actors: {sql: "CONCAT(first_name, ' ', last_name)"}}}
      genres:
        table: sakila.film_category
        join: {film_id: film_id}
        children:
          category: {table: sakila.category, join: {category_id: category_id}, fields: {categories: {column: name}}}
      inventory: {table: sakila.inventory, join: {film_id: film_id}, fields: {copies: {aggregate: count}}}`

var sakilaOracle = oracle{
	roots: `SELECT f.film_id, title, description, release_year, rental_rate, rating, l.name language, o.name original_language,
			(SELECT COUNT(*) FROM inventory WHERE film_id = f.film_id) copies
		FROM film f JOIN language l ON l.language_id = f.language_id LEFT JOIN language o ON o.language_id = f.original_language_id`,
	arrays: []string{
		"SELECT film_id, CONCAT(first_name, ' ', last_name) actors FROM film_actor JOIN actor USING (actor_id) ORDER BY actor_id",
		"SELECT film_id, name categories FROM film_category JOIN category USING (category_id) ORDER BY category_id",
	},
}

// Every foreign key of Sakila cascades on update, so each change of a key travels unlogged.
var sakilaWrites = mix{
	{8, "UPDATE film SET {title = 'TITLE {1-999}'|rental_rate = {0-9}.99|rating = {1-5}|release_year = {1990-2020}|length = {60-200}} WHERE film_id = {1-1050}"},
	{4, "UPDATE film SET {language_id = {1-8}|original_language_id = {NULL|{1-8}}|film_id = {1-1050}} WHERE film_id = {1-1050}"},
	{2, "INSERT INTO film (film_id, title, language_id) VALUES ({1-1050}, 'NEW FILM', {1-8})"},
	{2, "SET @f = {1-1050}; DELETE FROM film_actor WHERE film_id = @f; DELETE FROM film_category WHERE film_id = @f; DELETE FROM film WHERE film_id = @f"},
	{1, "UPDATE language SET {name = 'Language {1-99}'|language_id = {1-8}} WHERE language_id = {1-24}"},
	{4, "UPDATE actor SET {first_name = 'NAME{1-99}'|actor_id = {1-300}} WHERE actor_id = {1-300}"},
	{2, "UPDATE category SET {name = 'Genre {1-99}'|category_id = {1-24}} WHERE category_id = {1-24}"},
	{4, "INSERT IGNORE INTO film_{actor (film_id, actor_id) VALUES ({1-1050}, {1-300})|category (film_id, category_id) VALUES ({1-1050}, {1-24})}"},
	{4, "{DELETE FROM film_{actor|category}|UPDATE IGNORE film_{actor|category} SET film_id = {1-1050}} WHERE film_id = {1-1050} LIMIT 1"},
	{3, "INSERT INTO inventory (film_id, store_id) VALUES ({1-1050}, {1-3})"},
	{3, "{UPDATE inventory SET film_id = {1-1050}|DELETE FROM inventory} WHERE inventory_id = {4000-4700}"},
	{1, "UPDATE {address SET address_id = {1-700} WHERE address_id = {1-700}|city SET city = 'Town' WHERE city_id = {1-600}|country SET country_id = {1-150} WHERE country_id = {1-150}}"},
	{1, "UPDATE {customer SET active = 0 WHERE customer_id = {1-600}|staff SET email = '{1-99}' WHERE staff_id = 1|store SET address_id = {1-600} WHERE store_id = 1}"},
	{1, "DELETE FROM {rental WHERE rental_id|payment WHERE payment_id} = {1-16000}"},
}

func TestSakilaUnderRandomWrites(t *testing.T) {
	r := newRig(t)
	r.loadSample("sakila-schema.sql")
	r.loadSample("sakila-data.sql")
	r.db = r.mysql.Database(t, "sakila")
	r.run(sakilaIndex)
	if films := r.count("films", "*:*"); films != 1000 {
		t.Fatalf("%d films", films)
	}
	r.requireAgrees("films", sakilaOracle)

	writers := r.newWriters(0, sakilaWrites)
	writers.exotic = true
	for range 5 {
		writers.start()
		writers.commit(100)
		writers.stop()
		r.requireAgrees("films", sakilaOracle)
	}
}
