"""Reads the sample documents with Python's client, from the URL in the first argument."""

import sys

from elasticsearch import Elasticsearch, NotFoundError, RequestError, helpers


def expect(got, want):
    if got != want:
        sys.exit(f"got {got!r}, want {want!r}")


def raised(call, error):
    try:
        call()
    except error as e:
        return e.status_code
    return None


client = Elasticsearch(sys.argv[1], http_compress=True)
expect(client.ping(), True)
expect(client.cluster.health()["status"], "green")
expect(client.indices.exists(index="items"), True)
expect(client.indices.exists(index="nothing"), False)

expect(client.get(index="posts", id="a/b")["_source"]["author"], "bob")
expect(client.get_source(index="items", id=20, _source_includes=["stock"]), {"stock": 9007199254740993})
expect(client.exists(index="items", id=99), False)
expect(raised(lambda: client.get(index="items", id=99), NotFoundError), 404)
expect([d["found"] for d in client.mget(index="items", body={"ids": [10, 99]})["docs"]], [True, False])

found = client.search(
    index="items",
    query={"match": {"title": "手机"}},
    sort=[{"price": "desc"}],
    highlight={"fields": {"title": {}}},
    aggs={"brands": {"terms": {"field": "brand"}}},
)
expect([hit["highlight"]["title"] for hit in found["hits"]["hits"]], [["红米<em>手机</em>"], ["真皮<em>手机</em>壳"]])
expect(found["aggregations"]["brands"]["buckets"], [{"key": "小米", "doc_count": 2}])
expect(client.count(index="items", q="tags:sport")["count"], 4)
expect([r["hits"]["total"]["value"] for r in client.msearch(body=[{"index": "items"}, {}, {"index": "posts"}, {}])["responses"]], [14, 4])
expect(raised(lambda: client.search(index="items", query={"nonsense": {}}), RequestError), 400)

expect(sorted(int(hit["_id"]) for hit in helpers.scan(client, index="items", size=3)), list(range(10, 24)))
