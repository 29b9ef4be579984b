indexes:
  items:
    table: item
    tombstone: is_deleted
    fields:
      id:
      title: {type: text, boost: 3}
      sell_point: text
      brand: string
      price: {divide: 100}
      stock:
      sales:
      created:
    children:
      category:
        table: category
        join: {id: category_id}
        fields:
          category: {column: name, type: string}
      path:
        table: category
        join: {id: category_id}
        ancestors: {id: parent_id}
        fields:
          path: {column: name, type: text, join_with: " / ", exact: false}
      tags:
        table: item_tag
        join: {item_id: id}
        children:
          tag:
            table: tag
            join: {id: tag_id}
            fields:
              tags: {column: name, type: string}
    analysis: {synonyms: synonyms.txt}

  categories:
    table: category
    fields:
      id:
      name:
    children:
      items:
        table: item
        join: {category_id: id}
        tombstone: is_deleted
        fields:
          items: {aggregate: count}
