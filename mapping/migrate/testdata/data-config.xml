<?xml version="1.0" encoding="UTF-8"?>
<dataConfig>
  <dataSource driver="com.mysql.cj.jdbc.Driver" user="search" password="hunter2"
              url="jdbc:mysql://db.example/shop?serverTimezone=GMT%2B8&amp;useSSL=false"/>
  <document>
    <!-- 商品 -->
    <entity name="item" transformer="RegexTransformer,HTMLStripTransformer,TemplateTransformer"
            query="SELECT i.id, i.title, i.body, i.colors, i.price / 100 AS price, b.name AS brand
                   FROM item i LEFT JOIN brand b ON b.id = i.brand_id
                   WHERE i.status &lt;&gt; '下架'"
            deltaQuery="SELECT id FROM item WHERE updated > '${dih.last_index_time}'"
            deletedPkQuery="SELECT id FROM item WHERE deleted = 1 AND updated > '${dih.last_index_time}'">
      <field column="body" name="description" stripHTML="true"/>
      <field column="colors" splitBy="\|"/>
      <field column="url_s" template="/item/${item.id}"/>
      <entity name="tags" query="SELECT t.name FROM tag t JOIN item_tag it ON it.tag_id = t.id WHERE it.item_id = '${item.id}'">
        <field column="name" name="tags"/>
      </entity>
      <entity name="reviews" query="SELECT COUNT(*) AS reviews FROM review WHERE item_id = ${item.id} AND visible"/>
    </entity>
  </document>
</dataConfig>
