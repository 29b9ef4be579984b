# The options of a field. See scenario, and types.yaml for divide, format and charset.

only the fields that are listed:
  setup: [&item "CREATE TABLE item (id INT PRIMARY KEY, title VARCHAR(99), maker VARCHAR(20), model VARCHAR(20), cost INT);
    INSERT INTO item VALUES (1, '智能手机', 'Acme Inc', 'X1', 5)"]
  index: {table: item, fields: {id: , title: text, brand: {column: maker, type: string}}}
  want: {1: {id: 1, title: 智能手机, brand: Acme Inc}}
  steps:
    - {find: {'brand:"Acme Inc"': [1], "brand:Acme": [], "手机": [1]}}
    - {sql: UPDATE item SET cost = 6, without: [writes, queries]}
    - {sql: UPDATE item SET maker = 'Apex', want: {1: {id: 1, title: 智能手机, brand: Apex}}}

all columns but some:
  setup: [*item]
  index: {table: item, fields: {"*": , model: string}, exclude: [cost, maker]}
  want: {1: {id: 1, title: 智能手机, model: X1}}
  steps:
    - {sql: UPDATE item SET cost = 6, find: {"model:X1": [1], "model:x1": [], acme: []}, without: [writes]}

from:
  setup:
    - *item
    - &tag CREATE TABLE tag (id INT PRIMARY KEY, item_id INT, name VARCHAR(9), KEY (item_id)); INSERT INTO tag VALUES (1, 1, '促销')
  index:
    table: item
    fields: {id: , title: , brand: {column: maker, type: string}, all: {from: [title, brand, tags], type: text}}
    children: {tags: {table: tag, join: {item_id: id}, fields: {tags: {column: name, type: string}}}}
  want: {1: {id: 1, title: 智能手机, brand: Acme Inc, tags: [促销]}}
  steps:
    - {find: {"all:手机": [1], "all:acme": [1], "all:促销": [1]}}
    - {sql: UPDATE tag SET name = '新品', find: {"all:促销": [], "all:新品": [1]}}

template:
  minimal: true
  setup: [*item, *tag]
  index:
    table: item
    fields: {id: , brand: {column: maker}, caption: {template: "{brand}, {label}"}}
    children: {tag: {table: tag, join: {id: id}, fields: {label: {column: name}}}}
  want: {1: {id: 1, brand: Acme Inc, label: 促销, caption: "Acme Inc, 促销"}}
  steps:
    - {sql: UPDATE tag SET name = '新品', want: {1: {id: 1, brand: Acme Inc, label: 新品, caption: "Acme Inc, 新品"}}, find: {"caption:新品": [1]}}

sql:
  minimal: true
  setup: [*item]
  index: {table: item, fields: {id: , label: {sql: "CONCAT(maker, ' ', model, '?')"}, gross: {sql: cost * 1.20}, dear: {sql: cost > 5}}}
  want: {1: {id: 1, label: "Acme Inc X1?", gross: 6.00, dear: 0}}
  steps:
    - {sql: "UPDATE item SET model = '二代', cost = 10", want: {1: {id: 1, label: "Acme Inc 二代?", gross: 12.00, dear: 1}}, find: {"gross:[11 TO 13]": [1]}}
    - {sql: UPDATE item SET title = 'other', without: [writes, queries]}
    - {sql: UPDATE item SET maker = NULL, want: {1: {id: 1, gross: 12.00, dear: 1}}}

split:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, colors VARCHAR(99), sizes VARCHAR(99)); INSERT INTO item VALUES (1, 'red,dark blue', '38|40')"]
  index: {table: item, fields: {id: , colors: {type: string, split: ","}, sizes: {type: long, split: "|"}}}
  want: {1: {id: 1, colors: [red, dark blue], sizes: [38, 40]}}
  steps:
    - sql: INSERT INTO item VALUES (2, 'red', '')
      want: {1: {id: 1, colors: [red, dark blue], sizes: [38, 40]}, 2: {id: 2, colors: [red]}}
      find: {"colors:red": [1, 2], "sizes:[39 TO 41]": [1]}

strip_html:
  setup: ["CREATE TABLE item (id INT PRIMARY KEY, body TEXT); INSERT INTO item VALUES (1, '<b class=\"loud\">手机</b> &amp; more')"]
  index: {table: item, fields: {id: , body: {type: text, strip_html: true}}}
  want: {1: {id: 1, body: 手机 & more}}
  steps:
    - sql: INSERT INTO item VALUES (2, '<p>first</p><p>second</p><script>secret()</script>')
      find: {"body:loud": [], "body:first": [2], "body:second": [2], "body:secret": [], "body:手机": [1]}

a field that is not indexed:
  setup: [*item]
  index: {table: item, fields: {id: , title: , maker: {index: false}}}
  want: {1: {id: 1, title: 智能手机, maker: Acme Inc}}
  steps:
    - {find: {acme: [], 手机: [1]}}

short text is exact too:
  setup: [*item]
  index: {table: item, fields: {maker: , title: {exact: true}}}
  steps:
    - {find: {'maker.keyword:"Acme Inc"': [1], "maker.keyword:Acme": [], "maker:acme": [1], "title.keyword:智能手机": [1], "title.keyword:手机": []}}
