import java.io.InputStream;
import java.util.*;
import org.apache.solr.client.solrj.*;
import org.apache.solr.client.solrj.impl.HttpJdkSolrClient;
import org.apache.solr.client.solrj.request.*;
import org.apache.solr.client.solrj.request.json.*;
import org.apache.solr.client.solrj.request.schema.SchemaRequest;
import org.apache.solr.client.solrj.response.*;
import org.apache.solr.common.*;
import org.apache.solr.common.util.JavaBinCodec;

/** Prints what SolrJ reads from each core whose URL is given, with the classes of the values. */
@SuppressWarnings("deprecation")
public class SolrjClient {
  public static void main(String[] urls) throws Exception {
    for (String url : urls) {
      System.out.println("== server");
      int slash = url.lastIndexOf('/');
      var builder = new HttpJdkSolrClient.Builder(url.substring(0, slash)).withDefaultCollection(url.substring(slash + 1)).useHttp1_1(true);
      try (SolrClient client = builder.build()) {
        search(client);
        facet(client);
        others(client);
      }
      try (SolrClient client = builder.withResponseParser(new XMLResponseParser()).build()) {
        search(client);
        facet(client);
      }
    }
  }

  static void search(SolrClient client) throws Exception {
    SolrQuery query = new SolrQuery("title:手机").addSort("price", SolrQuery.ORDER.desc).addSort("id", SolrQuery.ORDER.asc);
    SolrDocumentList page = client.query(query.getCopy().setStart(5).setRows(35), SolrRequest.METHOD.POST).getResults();
    show("page", page.getNumFound(), page.getStart(), page.getMaxScore(), page);
    SolrDocumentList scored = client.query(query.getCopy().setFields("id", "score")).getResults();
    show("scores", scored.getMaxScore() > 0, (Float) scored.get(0).get("score") > 0);

    List<Object> ids = new ArrayList<>();
    for (String mark = "*", previous = ""; !mark.equals(previous); ) {
      query.set("cursorMark", previous = mark);
      QueryResponse response = client.query(query);
      response.getResults().forEach(document -> ids.add(document.get("id")));
      mark = response.getNextCursorMark();
    }
    show("cursor", ids);

    query = new SolrQuery("title:smart").setSort("id", SolrQuery.ORDER.asc).setHighlight(true).addHighlightField("title");
    show("highlighting", client.query(query.setHighlightSimplePre("<b>").setHighlightSimplePost("</b>")).getHighlighting());
    show("debug", client.query(query.setShowDebugInfo(true)).getExplainMap().keySet().size());
    show("get", client.getById("p001"), client.getById("none"), client.getById(List.of("p002", "p003")));
    try {
      client.query(new SolrQuery("nothing:1"));
    } catch (SolrException e) {
      show("error", e.code(), e.getMessage().contains("nothing"));
    }
  }

  static void facet(SolrClient client) throws Exception {
    SolrQuery query = new SolrQuery("title:apple").setRows(0).addFacetField("brand", "stock").addFacetQuery("active:true");
    query.addNumericRangeFacet("price", 0.0, 100.0, 25.0).addNumericRangeFacet("stock", 0, 30, 10).addFacetPivotField("active,tags");
    query.addDateRangeFacet("created", new Date(1704067200000L), new Date(1711929600000L), "+1MONTH");
    query.addIntervalFacets("stock", new String[] {"[0,10)"}).set("facet.range.other", "all").set("f.brand.facet.missing", true);
    query.addGetFieldStatistics("price", "stock");
    QueryResponse response = client.query(query);
    show("fields", response.getFacetFields().toString(), response.getFacetQuery());
    for (RangeFacet<?, ?> range : response.getFacetRanges()) {
      show("range", range.getStart(), range.getEnd(), range.getGap(), range.getBefore(), range.getAfter(), range.getBetween(),
          range.getCounts().stream().map(count -> count.getValue() + "=" + count.getCount()).toList());
    }
    for (PivotField pivot : response.getFacetPivot().get("active,tags")) {
      show("pivot", pivot.getValue(), pivot.getCount(), pivot.getPivot().stream().map(PivotField::getValue).toList());
    }
    show("interval", response.getIntervalFacets().get(0).getIntervals().get(0).getCount());
    new TreeMap<>(response.getFieldStatsInfo()).forEach((name, s) -> show(name, s.getMin(), s.getMax(), s.getSum(), s.getCount(), s.getMissing()));
  }

  static void others(SolrClient client) throws Exception {
    show("ping", client.ping().getStatus());
    SolrQuery query = new SolrQuery("*:*").setSort("id", SolrQuery.ORDER.asc).setFields("id");
    query.set("group", true).set("group.field", "brand").set("group.ngroups", true);
    GroupCommand groups = client.query(query).getGroupResponse().getValues().get(0);
    show("groups", groups.getMatches(), groups.getNGroups(), groups.getValues().stream().map(Group::getResult).toList());

    var json = new JsonQueryRequest().setQuery("*:*").withFacet("brands", new TermsFacetMap("brand").withStatSubFacet("top", "max(stock)"));
    for (var bucket : json.process(client).getJsonFacetingResponse().getBucketBasedFacets("brands").getBuckets()) {
      show("bucket", bucket.getVal(), bucket.getCount(), bucket.getStatValue("top"));
    }

    query = new SolrQuery().addTermsField("title").setTermsPrefix("ap");
    for (var term : new QueryRequest(query.setRequestHandler("/terms")).process(client).getTermsResponse().getTerms("title")) {
      show("term", term.getTerm(), term.getFrequency());
    }
    query = new SolrQuery().setParam("suggest.q", "ac").setParam("suggest.dictionary", "brand");
    show("suggest", new QueryRequest(query.setRequestHandler("/suggest")).process(client).getSuggesterResponse().getSuggestedTerms());

    var analysis = new FieldAnalysisRequest().addFieldName("title").setFieldValue("Red").process(client).getFieldNameAnalysis("title");
    AnalysisResponseBase.TokenInfo token = null;
    for (var phase : analysis.getIndexPhases()) token = phase.getTokens().get(0);
    show("analysis", token.getText(), token.getStart(), token.getEnd(), token.getPosition());
    show("schema", new SchemaRequest().process(client).getSchemaRepresentation().getUniqueKey(),
        new SchemaRequest.Field("tags").process(client).getField().get("multiValued"));

    query = new SolrQuery("title:apple").setSort("id", SolrQuery.ORDER.asc).setFields("id", "stock", "price", "created");
    QueryRequest export = new QueryRequest(query.setRequestHandler("/export"));
    export.setResponseParser(new InputStreamResponseParser("javabin"));
    show("export", new JavaBinCodec().unmarshal((InputStream) client.request(export).get("stream")));
  }

  static void show(String name, Object... values) {
    System.out.println(name + " " + describe(Arrays.asList(values)));
  }

  static String describe(Object value) {
    return switch (value) {
      case null -> "null";
      case Map<?, ?> map -> map.keySet().stream().map(key -> key + "=" + describe(map.get(key))).sorted().toList().toString();
      case Collection<?> list -> list.stream().map(SolrjClient::describe).toList().toString();
      default -> value.getClass().getSimpleName() + ":" + value;
    };
  }
}
