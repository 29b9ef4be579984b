# Converted from DataImportHandler's data-config.xml.
# The JDBC driver's settings are not carried over: useSSL.
# The user needs SELECT, REPLICATION SLAVE and REPLICATION CLIENT. `sluice check` tries them.
# The password is not copied: set MYSQL_PASSWORD.
mysql:
  address: db.example:3306
  user: search
  password: ${MYSQL_PASSWORD}
  database: shop
  time_zone: +08:00

indexes:
  # No longer needed, since changes come from the binlog: deltaQuery.
  items:
    table: item
    id: "{id}"
    tombstone: {column: deleted, values: ["1"]}
    where: "`status` != '下架'"
    fields:
      description: {column: body, type: text, strip_html: true}
      colors: {type: string, split: '|'}
      url_s: {sql: "CONCAT('/item/', id)", type: string, index: false}
      id:
      title: text
      price: {sql: price / 100, type: double}
      keywords: {from: [title, brand, tags], type: text}
    children:
      brand:
        table: brand
        join: {id: brand_id}
        single: true
        fields:
          brand: {column: name, type: string}
      tags:
        table: item_tag
        join: {item_id: id}
        children:
          tag:
            table: tag
            join: {id: tag_id}
            required: true
            fields:
              tags: {column: name, type: string}
      reviews:
        table: review
        join: {item_id: id}
        where: '`visible`'
        fields:
          reviews: {aggregate: count, type: long}
