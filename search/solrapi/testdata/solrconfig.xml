<?xml version="1.0" encoding="UTF-8"?>
<config>
  <luceneMatchVersion>10.3</luceneMatchVersion>
  <updateHandler class="solr.DirectUpdateHandler2"><updateLog/></updateHandler>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults"><str name="echoParams">explicit</str></lst>
  </requestHandler>
  <searchComponent name="suggest" class="solr.SuggestComponent">
    <lst name="suggester">
      <str name="name">brand</str>
      <str name="field">brand</str>
      <str name="lookupImpl">WFSTLookupFactory</str>
      <str name="buildOnCommit">true</str>
    </lst>
  </searchComponent>
  <requestHandler name="/suggest" class="solr.SearchHandler">
    <lst name="defaults"><str name="suggest">true</str></lst>
    <arr name="components"><str>suggest</str></arr>
  </requestHandler>
</config>
