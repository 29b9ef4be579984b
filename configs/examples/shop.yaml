# A shop's search, open to other hosts: one document from five tables.
mysql:
  address: 127.0.0.1:3306
  user: sluice
  password: ${MYSQL_PASSWORD}
  database: shop
  time_zone: Asia/Shanghai # the zone that DATETIME values are in

data_dir: /var/lib/sluice
listen: 0.0.0.0:8983
keys:
  - {key: "${SEARCH_KEY}", role: read, indexes: [items]}
  - {key: "${METRICS_KEY}", role: read}
  - {key: "${ADMIN_KEY}", role: admin}

indexes:
  items:
    table: item
    tombstone: is_deleted
    verify_every: 24h
    fields:
      id:
      title: {type: text, boost: 3}
      sell_point: text
      brand: string
      price: {divide: 100} # stored in cents
      created:
      keywords: {from: [title, brand, category, tags], type: text}
    children:
      category:
        table: category
        join: {id: category_id}
        required: true # an item without a category is left out
        fields:
          category: {column: name, type: string}
      tags:
        table: item_tag
        join: {item_id: id}
        children:
          tag:
            table: tag
            join: {id: tag_id}
            fields:
              tags: {column: name, type: string}
      skus:
        table: sku
        join: {item_id: id}
        order_by: price
        nest: true # searched as skus.color
        fields:
          color: string
          price: {divide: 100}
