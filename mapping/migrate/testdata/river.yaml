# Converted from go-mysql-elasticsearch's river.toml.
# The user needs SELECT, REPLICATION SLAVE and REPLICATION CLIENT. `sluice check` tries them.
# The password is not copied: set MYSQL_PASSWORD.
# Not carried over, since they tuned the old tool: bulk_size.
# sluice serves these indexes itself. To write one to the cluster instead, give it `sink: {type:
#   elasticsearch, url: "http://es.example:9200"}`.
mysql:
  address: db.example:3306
  user: search
  password: ${MYSQL_PASSWORD}
  database: shop

indexes:
  items:
    table: item
    fields:
      '*':
      colors: {type: string, split: ','}
      created_at: {column: created, format: unix}
      name: {column: title}

  # Where a column called id is not the whole id of every document, its field is called row_id.
  # The wildcard matched anywhere in a table's name. A /pattern/ matches the whole name, hence the
  #   .* at its ends.
  # Rows of two tables with equal ids overwrote each other, and are now refused. {_table} in the
  #   id keeps both.
  orders:
    table: "/order_[0-9]{2}/"
    id: "{shop_id}:{id}"
    fields:
      id:
      shop_id:
      note:

  brand:
    table: brand
