<config>
  <luceneMatchVersion>10.3</luceneMatchVersion>
  <indexConfig>
    <ramBufferSizeMB>256</ramBufferSizeMB>
  </indexConfig>
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog/>
    <autoCommit>
      <maxTime>15000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
  </updateHandler>
  <!-- No result cache, since a cached answer does not count. No filter cache, since no range repeats
       and filling the cache would only cost Solr time. -->
  <query>
    <documentCache size="4096"/>
  </query>
  <requestDispatcher>
    <httpCaching never304="true"/>
  </requestDispatcher>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="indent">false</str>
      <str name="echoParams">none</str>
    </lst>
  </requestHandler>
  <requestHandler name="/get" class="solr.RealTimeGetHandler">
    <lst name="defaults">
      <str name="indent">false</str>
      <str name="omitHeader">true</str>
    </lst>
  </requestHandler>
</config>
