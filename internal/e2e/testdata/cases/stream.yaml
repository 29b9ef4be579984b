# What sessions can do to the binlog. See scenario.

XA rolled back across a restart:
  setup: [&item "CREATE TABLE item (id INT PRIMARY KEY, n INT); INSERT INTO item VALUES (1, 1)"]
  index: {table: item}
  steps:
    - sql: &prepare XA START 'x'; INSERT INTO item VALUES (2, 2); UPDATE item SET n = 5 WHERE id = 1; XA END 'x'; XA PREPARE 'x'
      want: &unchanged {1: {id: 1, n: 1}}
    - {offline: DO 0, want: *unchanged}
    - {sql: XA ROLLBACK 'x', want: *unchanged}

XA committed across a restart:
  minimal: true
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: *prepare, want: *unchanged}
    - {offline: "INSERT INTO item VALUES (3, 3)", want: {1: {id: 1, n: 1}, 3: {id: 3, n: 3}}}
    - {sql: XA COMMIT 'x', want: {1: {id: 1, n: 5}, 2: {id: 2, n: 2}, 3: {id: 3, n: 3}}, without: [reconcile]}

XA in one phase:
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: "XA START 'a', 'b', 7; UPDATE item SET n = 2; XA END 'a', 'b', 7; XA COMMIT 'a', 'b', 7 ONE PHASE", want: {1: {id: 1, n: 2}}, without: [reconcile]}

# Its rows are in the binlog before the place where sluice starts.
XA prepared before the snapshot:
  setup: [*item, *prepare]
  index: {table: item}
  want: *unchanged
  steps:
    - {sql: XA COMMIT 'x', want: {1: {id: 1, n: 5}, 2: {id: 2, n: 2}}}

XA on a child and through a cascade:
  minimal: true
  setup:
    - *item
    - CREATE TABLE author (id INT PRIMARY KEY); INSERT INTO author VALUES (1), (2)
    - CREATE TABLE tag (id INT PRIMARY KEY, item_id INT, author_id INT, KEY (item_id), FOREIGN KEY (author_id) REFERENCES author (id) ON DELETE CASCADE)
    - INSERT INTO item VALUES (2, 2); INSERT INTO tag VALUES (1, 1, 1)
  index: {table: item, fields: {id: }, children: {tags: {table: tag, join: {item_id: id}, fields: {tags: {aggregate: count}}}}}
  steps:
    - sql: XA START 'x'; DELETE FROM author WHERE id = 1; INSERT INTO tag VALUES (2, 2, 2); XA END 'x'; XA PREPARE 'x'
      want: {1: {id: 1, tags: 1}, 2: {id: 2, tags: 0}}
    - {offline: XA COMMIT 'x', want: {1: {id: 1, tags: 0}, 2: {id: 2, tags: 1}}}

rollback and savepoints:
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: BEGIN; DELETE FROM item; ROLLBACK, want: *unchanged}
    - sql: BEGIN; INSERT INTO item VALUES (2, 2); SAVEPOINT s; DELETE FROM item; ROLLBACK TO s; INSERT INTO item VALUES (3, 3); COMMIT
      want: {1: {id: 1, n: 1}, 2: {id: 2, n: 2}, 3: {id: 3, n: 3}}
      without: [reconcile]

# Once a transaction has written a MyISAM table, the binlog keeps the rows that it rolls back.
rolled-back rows that stay in the binlog:
  needs: not gtid or mariadb
  setup: [*item, "CREATE TABLE log (n INT) ENGINE MyISAM"]
  index: {table: item}
  steps:
    - sql: BEGIN; INSERT INTO item VALUES (2, 2); SAVEPOINT s; DELETE FROM item; INSERT INTO item VALUES (3, 3); INSERT INTO log VALUES (1); ROLLBACK TO s; COMMIT
      want: &two {1: {id: 1, n: 1}, 2: {id: 2, n: 2}}
    - {sql: "BEGIN; DELETE FROM item; INSERT INTO log VALUES (2); CREATE TEMPORARY TABLE scratch (n INT); ROLLBACK", want: *two}

compressed transactions:
  needs: "8.0"
  minimal: true
  setup: [*item]
  index: {table: item}
  steps:
    - sql: SET binlog_transaction_compression = ON; BEGIN; INSERT INTO item VALUES (2, 2), (3, 3); DELETE FROM item WHERE id = 3; COMMIT
      want: *two
      without: [reconcile]
    - {offline: SET binlog_transaction_compression = ON; UPDATE item SET n = 0, want: {1: {id: 1, n: 0}, 2: {id: 2, n: 0}}}

compressed events:
  needs: mariadb
  globals: {log_bin_compress: "1", log_bin_compress_min_len: "10"}
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: "INSERT INTO item VALUES (2, 2), (3, 3), (4, 4); DELETE FROM item WHERE id > 2", want: *two, without: [reconcile]}
    - {sql: TRUNCATE TABLE shop.item, want: {}}

tagged GTIDs:
  needs: "8.4"
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: "SET gtid_next = IF(@@gtid_mode = 'ON', 'AUTOMATIC:batch', 'AUTOMATIC'); INSERT INTO item VALUES (2, 2)", want: *two, without: [reconcile]}
    - {offline: DELETE FROM item WHERE id = 2, want: *unchanged}

replication domains:
  needs: mariadb
  setup: [*item]
  index: {table: item, where: n > 0}
  steps:
    - {sql: "SET gtid_domain_id = 7; INSERT INTO item VALUES (2, 2)", want: *two, without: [reconcile]}
    - {offline: "INSERT INTO item VALUES (3, 3); SET gtid_domain_id = 7; DELETE FROM item WHERE id > 1", want: *unchanged}

statements logged beside their rows:
  needs: mysql
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: "SET binlog_rows_query_log_events = ON; INSERT INTO item VALUES (2, 2)", want: *two, without: [reconcile]}

a session in statement format:
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: SET binlog_format = STATEMENT; UPDATE item SET n = 2, want: {1: {id: 1, n: 2}}}
    - {sql: "SET binlog_format = MIXED, @n = 7; BEGIN; INSERT INTO item VALUES (2, @n); DELETE FROM item WHERE id = 1; COMMIT", want: {2: {id: 2, n: 7}}}

# None of these statements names the table.
statement format through a trigger, a view and a function:
  setup:
    - *item
    - CREATE TABLE sale (n INT); CREATE TRIGGER sold AFTER INSERT ON sale FOR EACH ROW UPDATE item SET n = NEW.n
    - CREATE VIEW stock AS SELECT * FROM item
    - CREATE FUNCTION bump() RETURNS INT DETERMINISTIC BEGIN UPDATE item SET n = n + 1; RETURN 0; END
  index: {table: item}
  steps:
    - {sql: SET binlog_format = STATEMENT; INSERT INTO sale VALUES (2), want: {1: {id: 1, n: 2}}}
    - {sql: SET binlog_format = STATEMENT; UPDATE stock SET n = 3, want: {1: {id: 1, n: 3}}}
    - {sql: SET binlog_format = STATEMENT; DO bump(), want: {1: {id: 1, n: 4}}}

images without blobs:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, body TEXT, n INT DEFAULT 7); INSERT INTO item VALUES (1, 'kept', 1)"]
  index: {table: item}
  steps:
    - {sql: SET binlog_row_image = NOBLOB; UPDATE item SET n = 2, want: {1: {id: 1, body: kept, n: 2}}, without: [reconcile]}
    - sql: SET binlog_row_image = MINIMAL; UPDATE item SET n = 3; INSERT INTO item (id) VALUES (2)
      want: {1: {id: 1, body: kept, n: 3}, 2: {id: 2, n: 7}}
      without: [reconcile]

full row metadata:
  needs: 8.0 or mariadb
  globals: {binlog_row_metadata: "'FULL'"}
  setup: ["CREATE TABLE item (id INT UNSIGNED PRIMARY KEY, e ENUM('a', '手机') CHARSET gbk, y YEAR, n TINYINT UNSIGNED)"]
  index: {table: item}
  steps:
    - {sql: "INSERT INTO item VALUES (4000000000, '手机', 2024, 200)", want: {4000000000: {id: 4000000000, e: 手机, "y": 2024, n: 200}}, without: [reconcile]}

no checksums:
  setup: [*item]
  globals: {binlog_checksum: "'NONE'"}
  index: {table: item}
  steps:
    - {sql: "INSERT INTO item VALUES (2, 2)", want: *two, without: [reconcile]}
    - {sql: SET GLOBAL binlog_checksum = CRC32; DELETE FROM item WHERE id = 2, want: *unchanged, without: [reconcile]}

rotation on an idle server:
  setup: [*item]
  index: {table: item}
  steps:
    - {sql: FLUSH BINARY LOGS, want: *unchanged, without: [reconcile]}
    - {offline: FLUSH BINARY LOGS; FLUSH BINARY LOGS, want: *unchanged}
    - {sql: "INSERT INTO item VALUES (2, 2); FLUSH BINARY LOGS", want: *two, without: [reconcile]}

# The server logs an incident when a change that it cannot undo does not fit its binlog cache. The
# unlogged update stands for what was lost.
an incident:
  globals: {binlog_stmt_cache_size: "4096", max_binlog_stmt_cache_size: "4096"}
  setup: [*item, "CREATE TABLE log (body TEXT) ENGINE MyISAM"]
  index: {table: item}
  steps:
    - sql: SET sql_log_bin = 0; UPDATE item SET n = 2
    - {fails: "INSERT INTO log VALUES (REPEAT('x', 20000)), (REPEAT('y', 20000))", want: {1: {id: 1, n: 2}}}

a table changed behind the binlog's back:
  setup: [*item]
  index: {table: item}
  steps:
    - sql: SET sql_log_bin = 0; ALTER TABLE item ADD extra VARCHAR(9) FIRST; SET sql_log_bin = 1; INSERT INTO item VALUES ('x', 2, 2)
      want: *two
