"""Prints what pysolr reads from each core whose URL is given."""
import json
import sys

import pysolr


def show(name, value):
    print(name, json.dumps(value, sort_keys=True))


for url in sys.argv[1:]:
    print("== server")
    solr = pysolr.Solr(url, timeout=30)

    found = solr.search("title:手机", sort="stock desc,id asc", start=5, rows=5, fl="id,title,stock,created,tags")
    show("page", [found.hits, found.docs, found.qtime is not None])
    show("posted", solr.search("id:(%s)" % " ".join("p%03d" % i for i in range(280))).hits)
    show("scored", [type(d["score"]).__name__ for d in solr.search("title:apple", fl="score", rows=2)])

    mark, ids = "*", []
    while True:
        page = solr.search("title:apple", sort="price asc,id asc", fl="id", rows=7, cursorMark=mark)
        ids += [d["id"] for d in page.docs]
        if page.nextCursorMark == mark:
            break
        mark = page.nextCursorMark
    show("cursor", ids)

    show("facets", solr.search("*:*", fq=["active:true", "tags:new"], facet="on", **{"facet.field": ["brand", "stock"]}).facets)
    show("highlighting", solr.search("title:smart", sort="id asc", hl=True, **{"hl.fl": "title"}).highlighting)
    show("stats", solr.search("*:*", stats="true", **{"stats.field": "{!count=true missing=true}stock"}).stats)
    show("grouped", solr.search("*:*", sort="id asc", fl="id", group="true", **{"group.field": "brand"}).grouped)
    show("terms", solr.suggest_terms("title", "ap"))
    try:
        solr.search("nothing:1")
    except pysolr.SolrError as error:
        show("error", ["HTTP 400" in str(error), "nothing" in str(error)])
