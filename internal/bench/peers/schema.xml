<schema name="items" version="1.6">
  <uniqueKey>id</uniqueKey>
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="long" class="solr.LongPointField" docValues="true"/>
  <fieldType name="double" class="solr.DoublePointField" docValues="true"/>
  <fieldType name="date" class="solr.DatePointField" docValues="true"/>
  <fieldType name="smartcn" class="solr.TextField">
    <analyzer>
      <tokenizer name="hmmChinese"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
    </analyzer>
  </fieldType>
  <!-- With single characters too, it finds every text that holds a word, as sluice does. -->
  <fieldType name="bigrams" class="solr.TextField">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="cjkWidth"/>
      <filter name="lowercase"/>
      <filter name="cjkBigram" outputUnigrams="true"/>
    </analyzer>
  </fieldType>

  <field name="_version_" type="long" indexed="false" stored="false" useDocValuesAsStored="false"/>
  <field name="id" type="string" docValues="true"/>
  <field name="title" type="TEXT"/>
  <field name="sell_point" type="TEXT"/>
  <field name="price" type="double"/>
  <field name="image" type="string"/>
  <!-- Solr counts facets fastest on strings. -->
  <field name="cid" type="string" docValues="true"/>
  <field name="created" type="date"/>
  <field name="updated" type="date"/>
  <field name="isdeleted" type="long"/>
  <dynamicField name="attr*" type="string" docValues="true"/>
</schema>
