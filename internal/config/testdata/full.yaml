mysql:
  address: [db1:3307, "::1", /run/mysqld/mysqld.sock]
  user: sluice
  password: 007
  database: shop
  time_zone: +8:00
  server_id: 4021
  tls: false
data_dir: /var/lib/sluice
listen: 0.0.0.0:8983
max_searches: 8
cors: ["HTTPS://shop.example:443/", "http://localhost:3000"]
keys:
  - {key: "${SEARCH_KEY}", indexes: [items]}
  - {key: "a$${b}", role: admin}

indexes:
  items:
    table: item
    id: "{id}"
    tombstone: {column: status, values: [2, 03]}
    where: price > 0
    exclude: cost
    fields:
      title: {type: text, boost: 3, exact: no}
      "*":
      sell_point: Text
      stock:
      price: {divide: 100}
      seen: {format: unix}
      brand: {column: maker, charset: UTF8MB4}
      all: {from: [title, brand]}
      caption: {template: "{brand}, {path}"}
      colors: {split: ",", strip_html: true}
      label: {sql: "CONCAT(maker, ' ', model)", index: false}
    children:
      path:
        table: category
        join: {id: cid}
        ancestors: {id: parent_id}
        required: true
        fields: {path: {column: name, join_with: "", distinct: true}}
      skus:
        table: sku
        join: {item_id: id}
        tombstone: gone
        order_by: price desc
        single: true
        children:
          paint: {table: paint, join: {id: paint_id}, fields: {color: {boost: 0.5}, paints: {aggregate: count}}}
        nest: true
    analysis: {words: words.txt, synonyms: synonyms.txt, stem: english}
    shards: [search2.example:8983/solr/items]
    verify_every: 24h
    max_document_bytes: 2MB
    sink: embedded

  site:
    sources:
      - &article {table: article, id: "article-{id}", where: public}
      - {<<: *article, table: video}
    sink:
      type: opensearch
      url: ["https://a.example:9200/", "https://b.example:9200"]
      user: writer
      password: secret
      shards: 3
      replicas: 0
      routing: lang
      pipeline: enrich
      timeout: 30s
      settings: {settings: {refresh_interval: 5s, x: [1, true, null]}}
