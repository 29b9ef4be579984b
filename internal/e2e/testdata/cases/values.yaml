# Values that depend on more than their column's type. See scenario, and types.yaml for the rest.

null to value and back:
  minimal: true
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, note VARCHAR(9)); INSERT INTO item VALUES (1, NULL)"]
  index: {table: item}
  want: {1: {id: 1}}
  steps:
    - {sql: UPDATE item SET note = 'x', want: {1: {id: 1, note: x}}, find: {"note:x": [1]}}
    - {sql: UPDATE item SET note = NULL, want: {1: {id: 1}}, find: {"note:x": []}}

gbk beside utf8mb4 is searchable:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, g VARCHAR(20) CHARSET gbk, u VARCHAR(20)); INSERT INTO item VALUES (1, '手机', '电视')"]
  index: {table: item}
  steps:
    - sql: INSERT INTO item VALUES (2, '手机', '电视')
      want: {1: {id: 1, g: 手机, u: 电视}, 2: {id: 2, g: 手机, u: 电视}}
      find: {"g:手机": [1, 2], "u:电视": [1, 2], "u:手机": []}

the server's zone, with the daemon in another:
  globals: {time_zone: "'+08:00'"}
  env: [TZ=America/New_York]
  setup:
    - &moments CREATE TABLE item (id INT PRIMARY KEY, dt DATETIME, ts TIMESTAMP NULL, d DATE)
    - INSERT INTO item VALUES (1, '2024-03-01 23:30:00', '2024-03-01 23:30:00', '2024-03-01')
  index: {table: item}
  steps:
    - sql: SET time_zone = '-03:00'; INSERT INTO item VALUES (2, '2024-03-01 23:30:00', '2024-03-01 12:30:00', '2024-03-01')
      want:
        1: {id: 1, dt: "2024-03-01T15:30:00Z", ts: "2024-03-01T15:30:00Z", d: "2024-03-01T00:00:00Z"}
        2: {id: 2, dt: "2024-03-01T15:30:00Z", ts: "2024-03-01T15:30:00Z", d: "2024-03-01T00:00:00Z"}

# The server has no time zone tables. 05:30 and 06:30 UTC on 3 November are both 01:30 in New York.
a zone with daylight saving:
  minimal: true
  mysql: ["time_zone: America/New_York"]
  env: [TZ=Asia/Shanghai]
  setup:
    - *moments
    - SET time_zone = '+00:00'; INSERT INTO item VALUES (1, '2024-01-15 12:00:00', '2024-11-03 05:30:00', NULL), (2, '2024-07-15 12:00:00', '2024-11-03 06:30:00', NULL)
  index: {table: item}
  want:
    1: {id: 1, dt: "2024-01-15T17:00:00Z", ts: "2024-11-03T05:30:00Z"}
    2: {id: 2, dt: "2024-07-15T16:00:00Z", ts: "2024-11-03T06:30:00Z"}
  steps:
    - sql: UPDATE item SET id = id + 2
      want:
        3: {id: 3, dt: "2024-01-15T17:00:00Z", ts: "2024-11-03T05:30:00Z"}
        4: {id: 4, dt: "2024-07-15T16:00:00Z", ts: "2024-11-03T06:30:00Z"}

sql fields and where see the configured zone:
  mysql: ['time_zone: "+08:00"']
  setup:
    - *moments
    - SET time_zone = '+00:00'; INSERT INTO item (id, ts) VALUES (1, '2024-03-01 23:30:00'), (2, '2024-03-01 10:00:00')
  index: {table: item, where: "ts >= '2024-03-02'", fields: {id: , ts: , hour: {sql: HOUR(ts)}}}
  want: {1: {id: 1, ts: "2024-03-01T23:30:00Z", hour: 7}}
  steps:
    - sql: SET time_zone = '+00:00'; UPDATE item SET ts = '2024-03-01 16:00:00' WHERE id = 2
      want: {1: {id: 1, ts: "2024-03-01T23:30:00Z", hour: 7}, 2: {id: 2, ts: "2024-03-01T16:00:00Z", hour: 0}}

generated columns:
  minimal: true
  setup:
    - CREATE TABLE item (id INT PRIMARY KEY, n INT, g INT AS (n * 2) VIRTUAL, s INT AS (n * 3) STORED, tail VARCHAR(9))
    - INSERT INTO item (id, n, tail) VALUES (1, 1, 'a')
  index: {table: item, exclude: [n]}
  want: {1: {id: 1, g: 2, s: 3, tail: a}}
  steps:
    - sql: UPDATE item SET n = 5; INSERT INTO item (id, n, tail) VALUES (2, 2, 'b')
      want: {1: {id: 1, g: 10, s: 15, tail: a}, 2: {id: 2, g: 4, s: 6, tail: b}}

an invisible column:
  needs: 8.0 or mariadb
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, hidden INT INVISIBLE, tail INT); INSERT INTO item (id, hidden, tail) VALUES (1, 2, 3)"]
  index: {table: item, fields: {id: , hidden: , tail: }}
  steps:
    - {sql: "INSERT INTO item (id, hidden, tail) VALUES (4, 5, 6)", want: {1: {id: 1, hidden: 2, tail: 3}, 4: {id: 4, hidden: 5, tail: 6}}}

a generated primary key that the server hides:
  needs: "8.0"
  globals: {show_gipk_in_create_table_and_information_schema: "OFF"}
  setup: ["SET sql_generate_invisible_primary_key = ON; CREATE TABLE item (a BIGINT, b BIGINT); INSERT INTO item VALUES (10, 20)"]
  index: {table: item, fields: {a: , b: }}
  steps:
    - {sql: "INSERT INTO item VALUES (30, 40)", want: {1: {a: 10, b: 20}, 2: {a: 30, b: 40}}}

a functional index:
  needs: "8.0"
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, n INT, KEY ((n + 1))); ALTER TABLE item ADD tail INT"]
  index: {table: item}
  steps:
    - {sql: "INSERT INTO item VALUES (1, 2, 3)", want: {1: {id: 1, n: 2, tail: 3}}, without: [reconcile]}

# MariaDB logs a column for the hash, and information_schema leaves it out.
a long unique key:
  needs: mariadb
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, url TEXT, tail INT, UNIQUE (url))"]
  index: {table: item}
  steps:
    - {sql: "INSERT INTO item VALUES (1, 'a', 3)", want: {1: {id: 1, url: a, tail: 3}}, without: [reconcile]}

partial JSON updates:
  needs: "8.0"
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, j JSON, n INT); INSERT INTO item VALUES (1, JSON_OBJECT('a', 1, 'b', 1, 'c', 'long enough to be worth a diff'), 0)"]
  index: {table: item}
  steps:
    - sql: SET binlog_row_value_options = PARTIAL_JSON; UPDATE item SET j = JSON_SET(j, '$.a', 2, '$.b', 3), n = 5
      want: {1: {id: 1, j: {a: 2, b: 3, c: long enough to be worth a diff}, n: 5}}
      find: {"j.a:2": [1], "j.a:1": []}
      without: [reconcile]

names that need quoting:
  minimal: true
  setup: ["CREATE TABLE `order 表` (`key` INT PRIMARY KEY, `a``b` INT, `标题` VARCHAR(9)); INSERT INTO `order 表` VALUES (1, 2, '手机')"]
  index: {table: order 表, fields: {title: {column: 标题}, n: {column: "a`b"}}}
  want: {1: {title: 手机, n: 2}}
  steps:
    - {sql: "UPDATE `order 表` SET `a``b` = 3", want: {1: {title: 手机, n: 3}}}

a server with unusual session defaults:
  minimal: true
  globals:
    sql_mode: "'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,ONLY_FULL_GROUP_BY'"
    sql_select_limit: "1"
    group_concat_max_len: "4"
    autocommit: "0"
  setup: ["CREATE TABLE item (code VARCHAR(9) PRIMARY KEY, c CHAR(5)); INSERT INTO item VALUES ('a\\', 'x'), ('b', 'y'); COMMIT"]
  index: {table: item}
  want: {'a\': {code: 'a\', c: x}, b: {code: b, c: "y"}}
  steps:
    - {sql: UPDATE item SET c = 'z'; COMMIT, want: {'a\': {code: 'a\', c: z}, b: {code: b, c: z}}}
