<?xml version="1.0" encoding="UTF-8"?>
<!-- The test shop's fields, for the Solr that replies are compared with. -->
<schema name="shop" version="1.7">
  <uniqueKey>id</uniqueKey>
  <field name="_version_" type="long" indexed="false" stored="false" useDocValuesAsStored="false"/>
  <field name="id" type="string" required="true"/>
  <field name="title" type="text_general"/>
  <field name="body" type="text_general"/>
  <field name="brand" type="string"/>
  <field name="tags" type="string" multiValued="true"/>
  <field name="stock" type="long"/>
  <field name="price" type="double"/>
  <field name="created" type="date"/>
  <field name="active" type="bool"/>

  <fieldType name="string" class="solr.StrField" sortMissingLast="true"/>
  <fieldType name="long" class="solr.LongPointField" sortMissingLast="true"/>
  <fieldType name="double" class="solr.DoublePointField" sortMissingLast="true"/>
  <fieldType name="date" class="solr.DatePointField" sortMissingLast="true"/>
  <fieldType name="bool" class="solr.BoolField" sortMissingLast="true"/>
  <!-- With this, a Chinese word is searched as a phrase of its characters. -->
  <fieldType name="text_general" class="solr.TextField" positionIncrementGap="100" autoGeneratePhraseQueries="true">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="lowercase"/>
    </analyzer>
  </fieldType>
</schema>
