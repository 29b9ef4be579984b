# DDL. See scenario.

truncate:
  setup:
    - &item CREATE TABLE item (id INT PRIMARY KEY, a VARCHAR(9), b VARCHAR(9)); INSERT INTO item VALUES (1, 'a', 'b'), (2, 'c', 'd')
  index: {table: item}
  want: &both {1: {id: 1, a: a, b: b}, 2: {id: 2, a: c, b: d}}
  steps:
    - {sql: "TRUNCATE item; INSERT INTO item VALUES (1, 'e', 'f')", want: {1: {id: 1, a: e, b: f}}}
    - {sql: "USE mysql; /* nightly */ truncate table `shop` . `item` -- all", want: {}}

truncate a child:
  setup: [*item, &tag "CREATE TABLE tag (id INT PRIMARY KEY, item_id INT, name VARCHAR(9), KEY (item_id)); INSERT INTO tag VALUES (1, 1, 'x'), (2, 2, 'z')"]
  index: &tagged {table: item, fields: {id: }, children: {tags: {table: tag, join: {item_id: id}, fields: {tags: {column: name}}}}}
  steps:
    - {sql: "TRUNCATE tag; INSERT INTO tag VALUES (1, 2, 'new')", want: {1: {id: 1}, 2: {id: 2, tags: [new]}}}

a table of the same name elsewhere:
  setup: [*item, "CREATE DATABASE other; CREATE TABLE other.item LIKE item; CREATE TABLE items LIKE item"]
  index: {table: item}
  steps:
    - sql: USE other; INSERT INTO item VALUES (3, 'x', 'x'); TRUNCATE item; ALTER TABLE item DROP a; DROP TABLE shop.items; DROP DATABASE other
      want: *both
      without: [reconcile, writes]

columns of one type change places:
  setup: [*item]
  index: {table: item}
  steps:
    - offline: |
        INSERT INTO item (id, a, b) VALUES (3, 'a3', 'b3');
        ALTER TABLE item MODIFY b VARCHAR(9) AFTER id;
        INSERT INTO item (id, a, b) VALUES (4, 'a4', 'b4')
      want: {1: {id: 1, a: a, b: b}, 2: {id: 2, a: c, b: d}, 3: {id: 3, a: a3, b: b3}, 4: {id: 4, a: a4, b: b4}}

columns change names with each other:
  setup: [*item]
  index: {table: item}
  steps:
    - sql: ALTER TABLE item CHANGE a b VARCHAR(9), CHANGE b a VARCHAR(9); INSERT INTO item (id, a, b) VALUES (3, 'a3', 'b3')
      want: {1: {id: 1, a: b, b: a}, 2: {id: 2, a: d, b: c}, 3: {id: 3, a: a3, b: b3}}

a new column waits for reindex:
  setup: [*item, "DELETE FROM item WHERE id = 2"]
  index: {table: item}
  steps:
    - sql: ALTER TABLE item ADD c INT DEFAULT 7 FIRST; INSERT INTO item VALUES (8, 2, 'c', 'd')
      want: *both
      new_columns: [item.c]
      without: [reconcile]
    - {offline: "TRUNCATE item; INSERT INTO item VALUES (7, 1, 'a', 'b'), (8, 2, 'c', 'd')", want: *both, new_columns: [item.c]}
    - {command: [reindex, items], generation: 2, want: {1: {id: 1, a: a, b: b, c: 7}, 2: {id: 2, a: c, b: d, c: 8}}, new_columns: []}

a mapped column is dropped:
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: ALTER TABLE item DROP b; UPDATE item SET a = 'z', state: stopped, error: ['"b"', reindex], served: *both}
    - {offline: DELETE FROM item WHERE id = 2, state: stopped, error: ['"b"', reindex], served: *both}
    - {command: [reindex, items], generation: 2, want: {1: {id: 1, a: z}}}

a mapped column is dropped and added again:
  setup: [*item]
  index: {table: item}
  steps:
    - sql: ALTER TABLE item DROP b, ADD b VARCHAR(9) DEFAULT 'new'
      want: {1: {id: 1, a: a, b: new}, 2: {id: 2, a: c, b: new}}

changes that leave the documents alone:
  setup: [*item, *tag]
  index: {table: item, fields: {id: , b: }, children: {tags: {table: tag, join: {item_id: id}, fields: {tags: {aggregate: count}}}}}
  steps:
    - sql: CREATE INDEX by_b ON item (b); ALTER TABLE item DROP INDEX by_b, ADD INDEX (a), COMMENT 'TRUNCATE item'; ANALYZE TABLE item; OPTIMIZE TABLE item
      without: &work [reconcile, writes]
    - {sql: "ALTER TABLE item ADD c DECIMAL(9,2) NOT NULL DEFAULT 1 AFTER id, ADD d JSON, ALTER b SET DEFAULT 'x'", without: *work}
    - {sql: "ALTER TABLE item CHANGE a z TEXT, DROP INDEX a; ALTER TABLE item DROP d; ALTER TABLE tag DROP name, ADD n INT FIRST", without: *work}
    - {sql: "CREATE TABLE copy LIKE item; CREATE VIEW v AS SELECT * FROM item; CREATE TRIGGER t BEFORE INSERT ON copy FOR EACH ROW SET NEW.b = 'x'; DROP TABLE copy", without: *work}
    - {sql: "CREATE USER visitor; GRANT SELECT ON shop.item TO visitor; DROP USER visitor; FLUSH PRIVILEGES; FLUSH TABLES; CREATE PROCEDURE p() DELETE FROM item", without: *work}
    - sql: INSERT INTO item (id, c, z, b) VALUES (3, 4, 'z', 'new'); UPDATE tag SET item_id = 3 WHERE id = 1
      want: {1: {id: 1, b: b, tags: 0}, 2: {id: 2, b: d, tags: 1}, 3: {id: 3, b: new, tags: 1}}
      without: [reconcile]

a column's type changes its values:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(9), n INT); INSERT INTO item VALUES (1, 'abcdef', 300)"]
  index: {table: item}
  steps:
    - {sql: "SET sql_mode = ''; ALTER TABLE item MODIFY n TINYINT, MODIFY name CHAR(3)", want: {1: {id: 1, name: abc, n: 127}}}
    - sql: ALTER TABLE item MODIFY n INT UNSIGNED; INSERT INTO item VALUES (2, 'x', 4000000000)
      want: {1: {id: 1, name: abc, n: 127}, 2: {id: 2, name: x, n: 4000000000}}

enum labels change places:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, e ENUM('a', 'b')); INSERT INTO item VALUES (1, 'a')"]
  index: {table: item}
  steps:
    - sql: INSERT INTO item VALUES (2, 'b'); ALTER TABLE item MODIFY e ENUM('c', 'b', 'a'); INSERT INTO item VALUES (3, 'c'), (4, 'a')
      want: {1: {id: 1, e: a}, 2: {id: 2, e: b}, 3: {id: 3, e: c}, 4: {id: 4, e: a}}

the character set changes:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(9)) CHARSET gbk; INSERT INTO item VALUES (1, '手机')"]
  index: {table: item}
  steps:
    - sql: INSERT INTO item VALUES (2, '电视'); ALTER TABLE item CONVERT TO CHARSET utf8mb4; INSERT INTO item VALUES (3, '冰箱')
      want: {1: {id: 1, name: 手机}, 2: {id: 2, name: 电视}, 3: {id: 3, name: 冰箱}}

the expression of a generated column changes:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, g INT AS (id * 2) VIRTUAL); INSERT INTO item (id) VALUES (1)"]
  index: {table: item}
  steps:
    - {sql: ALTER TABLE item MODIFY g INT AS (id * 3) VIRTUAL, want: {1: {id: 1, g: 3}}}

a column that only where reads changes:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, price DECIMAL(4,2)); INSERT INTO item VALUES (1, 0.4), (2, 0.6)"]
  index: {table: item, where: price > 0, fields: {id: }}
  steps:
    - {sql: "ALTER TABLE item MODIFY price DECIMAL(4,0)", want: {2: {id: 2}}}

alter ignore deletes rows:
  needs: mariadb
  setup: [*item, "INSERT INTO item VALUES (3, 'a', 'x')"]
  index: {table: item}
  steps:
    - {sql: ALTER IGNORE TABLE item ADD UNIQUE (a), want: *both}
    - {sql: SET STATEMENT lock_wait_timeout = 5 FOR TRUNCATE item, want: {}}
    - {sql: "CREATE OR REPLACE TABLE item (id INT PRIMARY KEY, b VARCHAR(9), a VARCHAR(9)) SELECT 1 id, 'b' b, 'a' a", want: {1: {id: 1, a: a, b: b}}}

statements that are hard to read:
  setup: [*item]
  index: {table: item}
  steps:
    - sql: SET sql_mode = ANSI_QUOTES; ALTER TABLE "item" MODIFY "a" VARCHAR(9) AFTER "b"; UPDATE item SET a = 'z' WHERE id = 1
      want: {1: {id: 1, a: z, b: b}, 2: {id: 2, a: c, b: d}}
    - sql: ALTER TABLE item ADD place POINT FIRST; UPDATE item SET b = 'z' WHERE id = 1
      want: {1: {id: 1, a: z, b: z}, 2: {id: 2, a: c, b: d}}
    - {sql: "/*!50000 TRUNCATE TABLE item */", want: {}}

a table named in another character set:
  setup: ["CREATE TABLE 商品 (id INT PRIMARY KEY); INSERT INTO 商品 VALUES (1)"]
  index: {table: 商品}
  steps:
    - {sql: "SET NAMES gbk; SET @s = CONVERT(x'5452554E4341544520C9CCC6B7' USING gbk); PREPARE s FROM @s; EXECUTE s", want: {}}

the swap of pt-online-schema-change:
  setup: [*item]
  index: {table: item}
  steps:
    - sql: |
        CREATE TABLE _item_new LIKE item; ALTER TABLE _item_new ADD extra INT AFTER id;
        CREATE TRIGGER pt_osc_ins AFTER INSERT ON item FOR EACH ROW REPLACE INTO _item_new (id, a, b) VALUES (NEW.id, NEW.a, NEW.b);
        INSERT LOW_PRIORITY IGNORE INTO _item_new (id, a, b) SELECT id, a, b FROM item LOCK IN SHARE MODE
      want: *both
      without: [reconcile, writes]
    - {sql: "RENAME TABLE item TO _item_old, _item_new TO item; DROP TABLE _item_old", want: *both, without: [writes]}
    - {sql: UPDATE item SET a = 'z' WHERE id = 1, want: {1: {id: 1, a: z, b: b}, 2: {id: 2, a: c, b: d}}}

the swap of gh-ost, to other rows:
  setup: [*item]
  index: {table: item}
  steps:
    - sql: |
        create /* gh-ost */ table `shop`.`_item_gho` like `shop`.`item`; INSERT INTO _item_gho VALUES (2, 'x', 'x'), (3, 'e', 'f');
        rename /* gh-ost */ table `shop`.`item` to `shop`.`_item_del`, `shop`.`_item_gho` to `shop`.`item`;
        DELETE FROM _item_del
      want: {2: {id: 2, a: x, b: x}, 3: {id: 3, a: e, b: f}}

a table is dropped and made again:
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: DROP TABLE item, error: [item], served: *both}
    - {offline: DO 0, error: [item], served: *both}
    - sql: CREATE TABLE item (b VARCHAR(9), a VARCHAR(9), id INT PRIMARY KEY); INSERT INTO item VALUES ('b', 'a', 3)
      want: {3: {id: 3, a: a, b: b}}

a child's table goes away for a while:
  setup: [*item, *tag]
  index: *tagged
  steps:
    - {sql: ALTER TABLE tag RENAME TO away; DELETE FROM away WHERE id = 1; DELETE FROM item WHERE id = 2, error: [tag], served: {1: {id: 1, tags: [x]}, 2: {id: 2, tags: [z]}}}
    - {sql: RENAME TABLE away TO tag, want: {1: {id: 1}}}

the database is restored from a dump:
  setup: [*item]
  index: {table: item}
  steps:
    - sql: |
        DROP DATABASE shop; CREATE DATABASE shop; USE shop;
        DROP TABLE IF EXISTS item; CREATE TABLE item (id INT PRIMARY KEY, a VARCHAR(9), b VARCHAR(9));
        LOCK TABLES item WRITE; /*!40000 ALTER TABLE item DISABLE KEYS */;
        INSERT INTO item VALUES (2, 'old', 'old'); /*!40000 ALTER TABLE item ENABLE KEYS */; UNLOCK TABLES
      want: {2: {id: 2, a: old, b: old}}

partitions:
  setup:
    - CREATE TABLE item (id INT PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION p1 VALUES LESS THAN (10), PARTITION p2 VALUES LESS THAN (20), PARTITION p3 VALUES LESS THAN (30))
    - INSERT INTO item VALUES (1), (11), (21); CREATE TABLE staging (id INT PRIMARY KEY); INSERT INTO staging VALUES (22)
  index: {table: item}
  steps:
    - {sql: UPDATE item SET id = 12 WHERE id = 1; INSERT INTO item VALUES (2), want: {2: {id: 2}, 11: {id: 11}, 12: {id: 12}, 21: {id: 21}}}
    - {sql: ALTER TABLE item DROP PARTITION p1, want: {11: {id: 11}, 12: {id: 12}, 21: {id: 21}}}
    - {sql: ALTER TABLE item TRUNCATE PARTITION p2, want: {21: {id: 21}}}
    - {sql: ALTER TABLE item EXCHANGE PARTITION p3 WITH TABLE staging, want: {22: {id: 22}}}

the mapped table is the other side of an exchange:
  setup:
    - CREATE TABLE archive (id INT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 1; INSERT INTO archive VALUES (1)
    - CREATE TABLE item (id INT PRIMARY KEY); INSERT INTO item VALUES (2)
  index: {table: item}
  steps:
    - {sql: ALTER TABLE archive EXCHANGE PARTITION p0 WITH TABLE item, want: {1: {id: 1}}}
