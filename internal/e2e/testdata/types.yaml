# Each row is a column type and pairs of [SQL literal, JSON in the document]. See columnType.

# Integers. The binlog of 5.7 and MariaDB does not say which are unsigned.
- {column: TINYINT, values: [[-128, -128], [127, 127], [NULL, ~]]}
- {column: TINYINT(1), values: [[3, 3], [0, 0]]}
- {column: TINYINT(1), field: bool, values: [[3, true], [0, false]]}
- {column: TINYINT UNSIGNED, values: [[255, 255], [128, 128]]}
- {column: SMALLINT UNSIGNED, values: [[65535, 65535]]}
- {column: MEDIUMINT, values: [[-8388608, -8388608], [-1, -1]]}
- {column: MEDIUMINT UNSIGNED, values: [[16777215, 16777215], [8388608, 8388608]]}
- {column: INT UNSIGNED, values: [[4000000000, 4000000000], [4294967295, 4294967295]]}
- {column: INT(6) ZEROFILL, values: [[42, 42], [4000000000, 4000000000]]}
- {column: INT, field: string, values: [[-42, "-42"]]}
- {column: BIGINT, values: [[-9223372036854775808, -9223372036854775808], [9007199254740993, 9007199254740993]]}
- {column: BIGINT UNSIGNED, values: [[18446744073709551615, 18446744073709551615], [9223372036854775808, 9223372036854775808]]}
- {column: YEAR, values: [[1901, 1901], [2155, 2155], [0, 0]]}
- {column: BIT(1), values: [["b'1'", true], ["b'0'", false]]}
- {column: BIT(10), values: [["b'1000000001'", 513]]}
- {column: BIT(64), values: [["x'FFFFFFFFFFFFFFFF'", 18446744073709551615], [0, 0]]}

# Decimals keep every digit and their scale.
- {column: "DECIMAL(30,4)", values: [[12345678901234567890.1234, 12345678901234567890.1234], [-0.0001, -0.0001], [0, 0.0000]]}
- {column: "DECIMAL(15,3)", values: [[10, 10.000], [16.7, 16.700]]}
- {column: "DECIMAL(4,4)", values: [[0.05, 0.0500], [-0.9999, -0.9999]]}
- {column: "DECIMAL(8,2) ZEROFILL", values: [[1.5, 1.50], [0, 0.00]]}
- column: DECIMAL(65,0)
  values: [[-99999999999999999999999999999999999999999999999999999999999999999, -99999999999999999999999999999999999999999999999999999999999999999]]
- {column: BIGINT, field: "{divide: 100}", values: [[1999, 19.99], [-5, -0.05], [9007199254740993, 90071992547409.93], [100, 1.00]]}

# A FLOAT read as text has six digits, and one widened to a double has seventeen.
- {column: FLOAT, values: [[0.1, 0.1], [3.1415927, 3.1415927], [16777216, 16777216], [-1.5, -1.5], [1e-30]]}
- {column: DOUBLE, values: [[0.1, 0.1], [0.30000000000000004, 0.30000000000000004], [1.7976931348623157e308, 1.7976931348623157e+308], [0, 0]]}
- {column: "DOUBLE(10,2)", values: [[1.25, 1.25], [0.1]]}

# Dates.
- column: DATE
  values: [["'2024-03-01'", "2024-03-01T00:00:00Z"], ["'1000-01-01'", "1000-01-01T00:00:00Z"], ["'0000-00-00'", ~], ["'2020-00-15'", ~], ["'2023-02-30'", ~]]
- column: DATETIME
  values:
    - ["'2024-03-01 23:30:00'", "2024-03-01T23:30:00Z"]
    - ["'1969-12-31 23:59:59'", "1969-12-31T23:59:59Z"]
    - ["'9999-12-31 23:59:59'", "9999-12-31T23:59:59Z"]
    - ["'0000-00-00 00:00:00'", ~]
    - ["'2020-00-15'", ~]
    - ["'2023-02-30 10:00:00'", ~]
- {column: DATETIME(3), values: [["'2024-03-01 23:30:00.125'", "2024-03-01T23:30:00.125Z"], ["'2024-03-01 23:30:00'", "2024-03-01T23:30:00Z"], ["'2024-03-01 23:30:00.5'"]]}
- {column: DATETIME(6), values: [["'1960-03-01 23:30:00.000001'", "1960-03-01T23:30:00.000001Z"]]}
- {column: TIMESTAMP, values: [["'2038-01-19 03:14:07'", "2038-01-19T03:14:07Z"], ["'1970-01-01 00:00:01'", "1970-01-01T00:00:01Z"], ["'0000-00-00 00:00:00'", ~]]}
- {column: TIMESTAMP(6), values: [["'2024-03-01 15:30:00.123456'", "2024-03-01T15:30:00.123456Z"]]}
- {column: TIME, values: [["'838:59:59'", "838:59:59"], ["'-00:00:01'", "-00:00:01"], ["'00:00:00'", "00:00:00"]]}
- {column: TIME(3), values: [["'-12:00:00.5'", "-12:00:00.500"], ["'-00:00:00.001'", "-00:00:00.001"], ["'01:02:03'", "01:02:03.000"], ["'00:00:00'", "00:00:00.000"]]}
- {column: INT UNSIGNED, field: "{format: unix}", values: [[1709307000, "2024-03-01T15:30:00Z"], [4000000000, "2096-10-02T07:06:40Z"]]}
- {column: BIGINT, field: "{format: unix_ms}", values: [[1709307000125, "2024-03-01T15:30:00.125Z"]]}

# The binlog has only the numbers of labels.
- {column: "ENUM('a','b')", values: [["'b'", b], ["'a'", a], ["'none'", ""]]}
- {column: "ENUM('it''s','a,b','手机','2','1','c\\\\d')", values: [[1, "it's"], [2, "a,b"], [3, 手机], [4, "2"], [6, 'c\d']]}
- {column: "ENUM('红','绿') CHARSET gbk", values: [["'绿'", 绿]]}
- {column: "SET('x','y','z')", values: [["'x,z'", [x, z]], ["'y'", ["y"]], ["''", ~]]}
- column: SET('m1','m2','m3','m4','m5','m6','m7','m8','m9','m10','m11','m12','m13','m14','m15','m16','m17','m18','m19','m20','m21','m22','m23','m24','m25','m26','m27','m28','m29','m30','m31','m32','m33','m34','m35','m36','m37','m38','m39','m40','m41','m42','m43','m44','m45','m46','m47','m48','m49','m50','m51','m52','m53','m54','m55','m56','m57','m58','m59','m60','m61','m62','m63','m64')
  values: [["'m1,m64'", [m1, m64]]]

# Text arrives in the column's own character set.
- column: VARCHAR(100)
  values:
    - ["'{\"k\":\"v\"}'", '{"k":"v"}']
    - ["'手机 📱 '", "手机 📱 "]
    - ["''", ""]
    - ["CONCAT('a', CHAR(0, 9, 10, 92 USING utf8mb4), '<&>')", "a\0\t\n\\<&>"]
- {column: CHAR(10), values: [["'ab  '", ab], ["' a'", " a"]]}
- {column: CHAR(200), values: [["'手机'", 手机], ["REPEAT('📱', 200)"]]}
- {column: VARCHAR(20) COLLATE utf8mb4_bin, values: [["'手机'", 手机]]}
- {column: MEDIUMTEXT, values: [["'手机'", 手机], ["REPEAT('长文 ', 20000)"]]}
- {column: VARCHAR(20) CHARSET gbk, values: [["'手机'", 手机], ["'镕'", 镕]]}
- {column: TEXT CHARSET gb18030, needs: mysql, values: [["'手机€📱'", 手机€📱]]}
- {column: VARCHAR(20) CHARSET big5, values: [["'手機'", 手機]]}
- {column: VARCHAR(20) CHARSET latin1, values: [["'café €'", café €], ["x'819D'", "\u0081\u009D"]]}
- {column: CHAR(5) CHARSET utf16, values: [["'手📱 '", 手📱]]}
- {column: VARCHAR(20) CHARSET latin1, field: "{charset: utf8mb4}", values: [["x'E6898BE69CBA'", 手机], ["x'E58D81'", 十]]}
- {column: BLOB, field: "{type: text, charset: gbk}", values: [["x'CAD6BBFA'", 手机]]}

# Bytes. The binlog strips the zeros that pad a BINARY.
- {column: BINARY(4), values: [["x'0A0B0000'", CgsAAA==], ["x'00000000'", AAAAAA==], ["x'20202020'", ICAgIA==]]}
- {column: VARBINARY(10), values: [["x'FF00'", /wA=]]}
- {column: LONGBLOB, values: [["x'FFFE00'", //4A]]}
- {column: GEOMETRY, values: [["POINT(1, 2)", AAAAAAEBAAAAAAAAAAAA8D8AAAAAAAAAQA==]]}
- {column: POINT SRID 4326, needs: "8.0", values: [["ST_GeomFromText('POINT(30 120)', 4326)"]]}
- {column: VECTOR(2), needs: "9.0", values: [["STRING_TO_VECTOR('[1, 2.5]')", AACAPwAAIEA=]]}

- column: JSON
  values:
    - ["'{\"b\": [1, 2.5, null, true], \"a\": {\"名\": \"手机\"}}'", {a: {名: 手机}, b: [1, 2.5, null, true]}]
    - ["'{\"big\": 18446744073709551615, \"low\": -9223372036854775808}'", {big: 18446744073709551615, low: -9223372036854775808}]
    - ["'\"text\"'", text]
    - ["'{}'", {}]
    - ["'[1.0, 1e20, 1e-7, 100000000000000000000000]'"]
    - ["'null'"]
    - ["'[]'"]
    - ["JSON_OBJECT('long', REPEAT('x', 70000), 'quote', '\"\\\\')"]
- column: JSON
  needs: mysql
  values:
    - ["JSON_OBJECT('price', CAST(1.50 AS DECIMAL(5,2)))", {price: 1.50}]
    - ["JSON_OBJECT('day', DATE '2024-03-01')", {day: "2024-03-01"}]
    - ["JSON_ARRAY(TIMESTAMP '2024-03-01 10:00:00.5', TIME '-01:02:03', x'FF00', b'101', REPEAT(x'FF', 100))"]

- {column: UUID, needs: mariadb, values: [["'123e4567-e89b-12d3-a456-426655440000'", 123e4567-e89b-12d3-a456-426655440000], ["'9f1c2b3a-4d5e-4f60-8a7b-0c1d2e3f4a5b'", 9f1c2b3a-4d5e-4f60-8a7b-0c1d2e3f4a5b]]}
- {column: INET6, needs: mariadb, values: [["'2001:db8::'", "2001:db8::"], ["'::ffff:1.2.3.4'", "::ffff:1.2.3.4"], ["'::1.2.3.4'", "::1.2.3.4"], ["'1:0:2:3:4:5:6:7'"]]}
- {column: INET4, needs: mariadb, values: [["'10.1.0.0'", 10.1.0.0]]}
