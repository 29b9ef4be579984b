# Many tables in one index.
mysql: {address: 127.0.0.1:3306, user: sluice, password: "${MYSQL_PASSWORD}", database: shop}

indexes:
  # orders_0, orders_1 and so on, in shop_0, shop_1 and so on. New tables are found as they appear.
  orders:
    table: /shop_\d+\.orders_\d+/
    id: "{_database}:{_table}:{id}"
    fields:
      note: text
      status: string
      created:

  # Tables of different shapes.
  site:
    sources:
      - table: article
        id: "article-{id}"
        where: published = 1
        fields: {title: text, body: {type: text, strip_html: true}}
      - table: video
        id: "video-{id}"
        fields: {title: text, body: {column: transcript, type: text}}
