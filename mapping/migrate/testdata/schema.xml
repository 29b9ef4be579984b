<?xml version="1.0" encoding="UTF-8"?>
<schema name="items" version="1.6">
  <uniqueKey>id</uniqueKey>
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="strings" class="solr.StrField" multiValued="true"/>
  <fieldType name="pint" class="solr.IntPointField"/>
  <fieldType name="pdouble" class="solr.DoublePointField"/>
  <fieldType name="text_ik" class="solr.TextField">
    <analyzer class="org.wltea.analyzer.lucene.IKAnalyzer"/>
  </fieldType>
  <field name="id" type="string"/>
  <field name="title" type="text_ik"/>
  <field name="description" type="text_ik"/>
  <field name="brand" type="string"/>
  <field name="colors" type="strings"/>
  <field name="tags" type="strings"/>
  <field name="price" type="pdouble"/>
  <field name="reviews" type="pint"/>
  <field name="keywords" type="text_ik" stored="false" multiValued="true"/>
  <dynamicField name="*_s" type="string" indexed="false"/>
  <copyField source="title" dest="keywords"/>
  <copyField source="brand" dest="keywords"/>
  <copyField source="tags" dest="keywords"/>
</schema>
