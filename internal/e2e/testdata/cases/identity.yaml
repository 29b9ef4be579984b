# Which rows are documents, and under which ids. See scenario.

insert, update and delete need no query:
  setup: [&item "CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(20))"]
  index: {table: item}
  want: {}
  steps:
    - sql: INSERT INTO item VALUES (1, 'a'), (2, 'b'), (3, 'c')
      want: {1: {id: 1, name: a}, 2: {id: 2, name: b}, 3: {id: 3, name: c}}
      without: [queries, reconcile]
    - sql: UPDATE item SET name = 'z' WHERE id > 1
      want: {1: {id: 1, name: a}, 2: {id: 2, name: z}, 3: {id: 3, name: z}}
      find: {"name:z": [2, 3], "name:b": []}
      without: [queries, reconcile]
    - {sql: DELETE FROM item WHERE id < 3, want: {3: {id: 3, name: z}}, without: [queries, reconcile]}

a key changes:
  minimal: true
  setup: [*item, "INSERT INTO item VALUES (1, 'a'), (3, 'c')"]
  index: {table: item}
  steps:
    - {sql: UPDATE item SET id = 2 WHERE id = 1, want: {2: {id: 2, name: a}, 3: {id: 3, name: c}}, without: [reconcile]}
    - {sql: UPDATE item SET id = id + 1 ORDER BY id DESC, want: {3: {id: 3, name: a}, 4: {id: 4, name: c}}}
    - sql: BEGIN; UPDATE item SET id = 9 WHERE id = 3; UPDATE item SET id = 3 WHERE id = 4; UPDATE item SET id = 4 WHERE id = 9; COMMIT
      want: {3: {id: 3, name: c}, 4: {id: 4, name: a}}

replace and upsert:
  minimal: true
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, code INT UNIQUE); INSERT INTO item VALUES (1, 10), (2, 20), (3, 30)"]
  index: {table: item}
  steps:
    - {sql: "REPLACE INTO item VALUES (1, 20)", want: {1: {id: 1, code: 20}, 3: {id: 3, code: 30}}}
    - {sql: "REPLACE INTO item VALUES (4, 30)", want: {1: {id: 1, code: 20}, 4: {id: 4, code: 30}}}
    - {sql: "INSERT INTO item VALUES (5, 30) ON DUPLICATE KEY UPDATE id = 6", want: {1: {id: 1, code: 20}, 6: {id: 6, code: 30}}}

a composite key:
  minimal: true
  setup: ["CREATE TABLE item (a INT, id VARCHAR(9), n INT, PRIMARY KEY (a, id)); INSERT INTO item VALUES (1, '2', 0), (1, 'x:5%', 0)"]
  index: {table: item}
  want: {"1:2": {a: 1, row_id: "2", n: 0}, "1:x%3A5%25": {a: 1, row_id: "x:5%", n: 0}}
  steps:
    - {sql: DELETE FROM item WHERE a = 1 AND id = '2', want: {"1:x%3A5%25": {a: 1, row_id: "x:5%", n: 0}}}
    - {sql: UPDATE item SET a = 7, want: {"7:x%3A5%25": {a: 7, row_id: "x:5%", n: 0}}}

parts of an id cannot run together:
  setup: ["CREATE TABLE item (a VARCHAR(9), b VARCHAR(9), n INT, PRIMARY KEY (a, b)); INSERT INTO item VALUES ('x-y', 'z', 1)"]
  index: {table: item, id: "{a}-{b}", fields: {n: }}
  steps:
    - {sql: "INSERT INTO item VALUES ('x', 'y-z', 2)", want: {x%2Dy-z: {n: 1}, x-y%2Dz: {n: 2}}}

# A minimal image has only the primary key, and so lacks the old id.
an id from a unique key:
  minimal: true
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, sku VARCHAR(9) NOT NULL UNIQUE); INSERT INTO item VALUES (1, 'a'), (2, 'b')"]
  index: {table: item, id: "sku-{sku}"}
  want: {sku-a: {row_id: 1, sku: a}, sku-b: {row_id: 2, sku: b}}
  steps:
    - {sql: UPDATE item SET sku = 'c' WHERE id = 1, want: {sku-c: {row_id: 1, sku: c}, sku-b: {row_id: 2, sku: b}}}
    - {sql: DELETE FROM item WHERE id = 2, want: {sku-c: {row_id: 1, sku: c}}}
    - {sql: "DELETE FROM item; INSERT INTO item VALUES (3, 'c')", want: {sku-c: {row_id: 3, sku: c}}}

a unique key and no primary key:
  minimal: true
  setup: ["CREATE TABLE item (n INT, code INT NOT NULL UNIQUE); INSERT INTO item VALUES (0, 1), (0, 2)"]
  index: {table: item}
  steps:
    - {sql: DELETE FROM item WHERE code = 1; UPDATE item SET n = 5, want: {2: {n: 5, code: 2}}}

# The collation lets the old key find the row still.
a key changes only its case:
  minimal: true
  setup: ["CREATE TABLE item (code VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, n INT); INSERT INTO item VALUES ('abc', 1)"]
  index: {table: item, where: n > 0}
  steps:
    - {sql: UPDATE item SET code = 'ABC', want: {ABC: {code: ABC, n: 1}}}
    - {sql: "UPDATE item SET code = 'ÁBC '", want: {"ÁBC ": {code: "ÁBC ", n: 1}}}
    - {sql: "TRUNCATE item; INSERT INTO item VALUES ('abc', 2)", want: {abc: {code: abc, n: 2}}}

where:
  minimal: true
  setup:
    - CREATE TABLE item (id INT PRIMARY KEY, deleted INT, price INT); INSERT INTO item VALUES (1, 0, 0), (2, 1, 0), (3, NULL, 0)
    - CREATE TABLE tag (id INT PRIMARY KEY, item_id INT, name VARCHAR(9), KEY (item_id)); INSERT INTO tag VALUES (1, 1, 'x')
  index:
    table: item
    where: deleted = 0 OR price > 100
    fields: {id: }
    children: {tags: {table: tag, join: {item_id: id}, fields: {tags: {column: name}}}}
  want: {1: {id: 1, tags: [x]}}
  steps:
    - {sql: UPDATE item SET deleted = 1 WHERE id = 1, want: {}}
    - {sql: "INSERT INTO tag VALUES (2, 1, 'z')", want: {}}
    - {sql: UPDATE item SET deleted = 0 WHERE id = 1, want: {1: {id: 1, tags: [x, z]}}}
    - {sql: UPDATE item SET price = 101 WHERE id = 3, want: {1: {id: 1, tags: [x, z]}, 3: {id: 3}}}

a tombstone of text:
  minimal: true
  setup:
    - CREATE TABLE item (id INT PRIMARY KEY, gone VARCHAR(9))
    - INSERT INTO item VALUES (1, NULL), (2, ''), (3, '0'), (4, 'N'), (5, 'no'), (6, 'f'), (7, 'False'), (8, 'Y'), (9, '1'), (10, 'deleted')
  index: {table: item, tombstone: gone, fields: {id: }}
  want: {1: {id: 1}, 2: {id: 2}, 3: {id: 3}, 4: {id: 4}, 5: {id: 5}, 6: {id: 6}, 7: {id: 7}}
  steps:
    - {sql: UPDATE item SET id = id + 10, find: {"*:*": [11, 12, 13, 14, 15, 16, 17]}}
    - {sql: "UPDATE item SET gone = IF(id = 18, 'n', 'y')", want: {18: {id: 18}}}

a tombstone of dates:
  setup:
    - CREATE TABLE item (id INT PRIMARY KEY, deleted_at DATETIME)
    - SET sql_mode = ''; INSERT INTO item VALUES (1, NULL), (2, '0000-00-00'), (3, '2024-03-01'), (4, '2020-00-15')
  index: {table: item, tombstone: deleted_at, fields: {id: }}
  want: {1: {id: 1}, 2: {id: 2}}
  steps:
    - {sql: SET sql_mode = ''; UPDATE item SET id = id + 10, want: {11: {id: 11}, 12: {id: 12}}, without: [queries]}
    - {sql: "UPDATE item SET deleted_at = IF(id = 13, NULL, NOW())", want: {13: {id: 13}}}

a tombstone with values:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, status TINYINT); INSERT INTO item VALUES (1, 1), (2, 2), (3, 3), (4, NULL)"]
  index: {table: item, tombstone: {column: status, values: [2, 3]}}
  want: {1: {id: 1, status: 1}, 4: {id: 4}}
  steps:
    - {sql: UPDATE item SET status = status + 1, want: {3: {id: 3, status: 4}, 4: {id: 4}}}

tables by pattern:
  minimal: true
  setup:
    - &shards CREATE TABLE item_0 (id INT PRIMARY KEY, n INT); CREATE TABLE item_1 LIKE item_0; CREATE TABLE item_1_old LIKE item_0
    - INSERT INTO item_0 VALUES (1, 0); INSERT INTO item_1 VALUES (1, 1); INSERT INTO item_1_old VALUES (1, 9)
  index: {table: '/item_\d+/', id: "{_table}/{id}", fields: {n: }}
  want: {item_0/1: {n: 0}, item_1/1: {n: 1}}
  steps:
    - {sql: DELETE FROM item_0; UPDATE item_1_old SET n = 8, want: {item_1/1: {n: 1}}}
    - {sql: "CREATE TABLE item_7 LIKE item_0; INSERT INTO item_7 VALUES (1, 7)", want: {item_1/1: {n: 1}, item_7/1: {n: 7}}}
    - {sql: RENAME TABLE item_1_old TO item_2, want: {item_1/1: {n: 1}, item_2/1: {n: 8}, item_7/1: {n: 7}}}
    - {sql: TRUNCATE item_1, want: {item_2/1: {n: 8}, item_7/1: {n: 7}}}

a pattern across databases:
  setup:
    - CREATE DATABASE shop_1; CREATE TABLE shop_1.item (id INT PRIMARY KEY, n INT); INSERT INTO shop_1.item VALUES (1, 1)
    - CREATE TABLE item LIKE shop_1.item; INSERT INTO item VALUES (1, 0)
  index: {table: '/shop_\d+\.item/', id: "{_database}/{id}", fields: {n: }}
  want: {shop_1/1: {n: 1}}
  steps:
    - sql: CREATE DATABASE shop_2; USE shop_2; CREATE TABLE item (n INT, id INT PRIMARY KEY); INSERT INTO item VALUES (2, 1)
      want: {shop_1/1: {n: 1}, shop_2/1: {n: 2}}
    - {sql: UPDATE shop_2.item SET n = 3, want: {shop_1/1: {n: 1}, shop_2/1: {n: 3}}}

a row moves between two tables of a pattern:
  minimal: true
  setup: [*shards, "INSERT INTO item_0 VALUES (1, 0)"]
  index: {table: '/item_\d+/'}
  steps:
    - {sql: "BEGIN; INSERT INTO item_1 VALUES (1, 1); DELETE FROM item_0; COMMIT", want: {1: {id: 1, n: 1}}, rejected: []}
    - {sql: "INSERT INTO item_0 VALUES (1, 2); DELETE FROM item_1", want: {1: {id: 1, n: 2}}, rejected: []}

equal ids from two tables are reported:
  setup: [*shards, "INSERT INTO item_0 VALUES (1, 0), (2, 0); INSERT INTO item_1 VALUES (1, 1), (3, 1)"]
  index: {table: '/item_\d+/'}
  steps:
    - {find: {"id:[2 TO 3]": [2, 3]}, rejected: [1]}
    - {sql: "INSERT INTO item_1 VALUES (2, 1)", find: {"id:3": [3]}, rejected: [1, 2]}
    - {sql: DELETE FROM item_0, want: {1: {id: 1, n: 1}, 2: {id: 2, n: 1}, 3: {id: 3, n: 1}}, rejected: []}

ids that could collide, and do not, cost no query:
  setup:
    - CREATE TABLE item_0 (id INT PRIMARY KEY, gone INT); CREATE TABLE item_1 LIKE item_0
    - INSERT INTO item_0 VALUES (1, 0), (2, 0); INSERT INTO item_1 VALUES (3, 0), (4, 1)
  index: {table: '/item_\d+/', tombstone: gone, fields: {id: }}
  steps:
    - {sql: DELETE FROM item_0 WHERE id = 1; UPDATE item_1 SET gone = 1 - gone, want: {2: {id: 2}, 4: {id: 4}}, without: [queries]}
    - {sql: "UPDATE item_0 SET id = 5; INSERT INTO item_1 VALUES (2, 0)", want: {2: {id: 2}, 4: {id: 4}, 5: {id: 5}}, without: [queries]}
    # A hidden row's delete says nothing of another table's row.
    - {sql: "INSERT INTO item_0 VALUES (3, 0)", want: {2: {id: 2}, 3: {id: 3}, 4: {id: 4}, 5: {id: 5}}}
    - {sql: DELETE FROM item_1, want: {3: {id: 3}, 5: {id: 5}}}

several sources:
  minimal: true
  setup:
    - CREATE TABLE article (id INT PRIMARY KEY, title VARCHAR(20)); INSERT INTO article VALUES (1, '手机评测')
    - CREATE TABLE video (id INT PRIMARY KEY, name VARCHAR(50), hidden INT); INSERT INTO video VALUES (1, '手机开箱', 0)
  index:
    sources:
      - {table: article, id: "article-{id}"}
      - {table: video, id: "video-{id}", tombstone: hidden, fields: {title: {column: name}}}
  want: {article-1: {row_id: 1, title: 手机评测}, video-1: {title: 手机开箱}}
  steps:
    - {find: {"title:手机": [article-1, video-1]}}
    - {sql: "UPDATE video SET hidden = 1; INSERT INTO video VALUES (2, 'b', 0)", want: {article-1: {row_id: 1, title: 手机评测}, video-2: {title: b}}}
    - {sql: TRUNCATE article, want: {video-2: {title: b}}}

a document past the size limit:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, body TEXT); INSERT INTO item VALUES (1, 'a'), (2, REPEAT('x', 2000))"]
  index: {table: item, max_document_bytes: 1000}
  want: {1: {id: 1, body: a}}
  steps:
    - {sql: "UPDATE item SET body = REPEAT('x', 2000); INSERT INTO item VALUES (3, 'c')", want: {3: {id: 3, body: c}}, rejected: [1, 2]}
    - {offline: UPDATE item SET body = 'd' WHERE id = 3, want: {3: {id: 3, body: d}}, rejected: [1, 2]}
    - {sql: UPDATE item SET body = 'b' WHERE id = 2; DELETE FROM item WHERE id = 1, want: {2: {id: 2, body: b}, 3: {id: 3, body: d}}, rejected: []}

a document past the default limit:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, body LONGTEXT)"]
  index: {table: item}
  steps:
    - {sql: "INSERT INTO item VALUES (1, REPEAT('x', 17 << 20)), (2, 'b')", want: {2: {id: 2, body: b}}, rejected: [1]}

a value that its field cannot hold:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, n VARCHAR(9)); INSERT INTO item VALUES (1, '5'), (2, 'five')"]
  index: {table: item, fields: {id: , n: long}}
  want: {1: {id: 1, n: 5}}
  steps:
    - {sql: "UPDATE item SET n = IF(id = 1, 'six', '6')", want: {2: {id: 2, n: 6}}, rejected: [1]}

a tombstoned row shares an id with a live one of another table:
  setup:
    - CREATE TABLE item_0 (id INT PRIMARY KEY, name TEXT, gone INT); CREATE TABLE item_1 LIKE item_0
    - INSERT INTO item_0 VALUES (1, 'old', 1); INSERT INTO item_1 VALUES (1, 'new', 0)
  index: {table: '/item_\d/', tombstone: gone, fields: {name: }}
  want: {1: {name: new}}
  steps:
    - {sql: UPDATE item_0 SET name = 'older', want: {1: {name: new}}}
    - {sql: UPDATE item_0 SET gone = 0, want: {}, rejected: ["1"]}
    - {sql: UPDATE item_1 SET gone = 1, want: {1: {name: older}}}
