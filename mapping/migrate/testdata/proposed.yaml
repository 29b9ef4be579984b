# Proposed from the tables of shop. Delete what you do not need, then run `sluice check`.
# No index, for want of a primary key: log.
# No index, as their names or keys look secret: sessions.
# No index, for want of text to search (--table asks for one): item_tag.
mysql:
  address: db:3306
  user: sluice
  password: ${MYSQL_PASSWORD}
  database: shop

indexes:
  # These tables refer to categories too, and could be children: item.
  categories:
    table: categories
    fields:
      id: long
      parent_id: long
      name: {type: text, exact: true, boost: 3}
    children:
      # No foreign key says so: this join is a guess from the name parent_id.
      parent:
        table: categories
        join: {id: parent_id}
        fields:
          parent: {column: name, type: text, exact: true}

  # is_deleted looks like a soft delete: a row is left out unless it is NULL, 0, empty or false.
  # Left out because they are binary: photo.
  item:
    table: item
    tombstone: is_deleted
    fields:
      id: long
      title: {type: text, exact: true, boost: 3}
      sku: string
      imageUrl: {type: string, index: false}
      cid: long
      seller_id: long
    children:
      category:
        table: categories
        join: {id: cid}
        fields:
          category: {column: name, type: text, exact: true}
      # The category and those above it, from the top down.
      category_path:
        table: categories
        join: {id: cid}
        ancestors: {id: parent_id}
        fields:
          category_path: {column: name, type: text, exact: true}
      # deleted_at looks like a soft delete: a row is left out unless it is NULL, 0, empty or false.
      seller:
        table: seller
        join: {id: seller_id}
        tombstone: deleted_at
        fields:
          seller: {sql: "CONCAT_WS(' ', first_name, last_name)", type: text, exact: true}
      # No foreign key says so: this join is a guess from the name item_id.
      item_tag:
        table: item_tag
        join: {item_id: id}
        children:
          # No foreign key says so: this join is a guess from the name tag_id.
          tag:
            table: tb_tag
            join: {id: tag_id}
            fields:
              tags: {column: tag_name, type: text, exact: true}
      # Left out because they look secret: access_token.
      variant:
        table: variant
        join: {item_id: id}
        nest: true
        fields:
          id: long
          color: text

  # deleted_at looks like a soft delete: a row is left out unless it is NULL, 0, empty or false.
  # Left out because they look secret: passwordHash, api_key.
  # These tables refer to seller too, and could be children: item.
  seller:
    table: seller
    tombstone: deleted_at
    fields:
      id: long
      first_name: {type: text, exact: true, boost: 3}
      last_name: {type: text, exact: true, boost: 3}

  # These tables refer to tb_tag too, and could be children: item_tag.
  tb_tag:
    table: tb_tag
    fields:
      id: long
      tag_name: {type: text, exact: true, boost: 3}

  # Left out because they look secret: access_token.
  variant:
    table: variant
    fields:
      id: long
      item_id: long
      color: text
    children:
      # is_deleted looks like a soft delete: a row is left out unless it is NULL, 0, empty or false.
      item:
        table: item
        join: {id: item_id}
        tombstone: is_deleted
        fields:
          item: {column: title, type: text, exact: true}
