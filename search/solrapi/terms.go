package solrapi

import (
	"cmp"
	"net/http"

	"sluice/search"
)

// openAlone is open for the handlers that know nothing of shards.
func (c *call) openAlone() error {
	if c.get("shards") != "" {
		return badRequest("shards is not supported by /%s", c.route)
	}
	return c.open()
}

func (c *call) serveTerms() error {
	if err := c.openAlone(); err != nil {
		return err
	}
	fields := c.all("terms.fl")
	if fields == nil {
		return badRequest("/terms needs terms.fl")
	}
	lists := make([][]search.Bucket, len(fields))
	for i, field := range fields {
		request := c.termsRequest(field)
		if c.err != nil {
			return c.err
		}
		var err error
		if lists[i], err = search.ListTerms(c.ctx, request, c.reader); err != nil {
			return err
		}
	}

	e := c.out
	c.begin(http.StatusOK, false)
	e.key("terms").begin(object)
	for i, field := range fields {
		e.key(field).begin(namedList)
		for _, bucket := range lists[i] {
			e.key(termText(bucket.Key)).integer(bucket.Count)
		}
		e.end()
	}
	e.end()
	return c.finish(http.StatusOK)
}

func (c *call) termsRequest(field string) *search.TermsRequest {
	s := scope{params: &c.params, field: field}
	c.field("terms.fl", field)
	request := &search.TermsRequest{
		Field: field, Prefix: s.get("terms.prefix"), Limit: s.integer("terms.limit", 10),
		MinCount: int64(max(s.integer("terms.mincount", 1), 1)), MaxCount: int64(max(s.integer("terms.maxcount", 0), 0)),
		ByCount: s.choice("terms.sort", "count", "index") == "count",
	}
	if text := s.get("terms.lower"); text != "" {
		request.Min, request.ExcludeMin = c.value(field, text), !s.flag("terms.lower.incl", true)
	}
	if text := s.get("terms.upper"); text != "" {
		request.Max, request.ExcludeMax = c.value(field, text), !s.flag("terms.upper.incl", false)
	}
	if text := s.get("terms.regex"); text != "" {
		flags := ""
		if s.get("terms.regex.flag") != "" && s.choice("terms.regex.flag", "case_insensitive") != "" {
			flags = "(?i)"
		}
		request.Pattern = c.pattern("terms.regex", flags+"^(?:"+text+")$")
	}
	return request
}

// allFieldsDictionary is the reply's name for suggestions from every text field.
const allFieldsDictionary = "default"

// serveSuggest takes a dictionary's name as that of a field. A name that no field has stands for
// every text field, so that a client may go on sending the name of its Solr suggester.
func (c *call) serveSuggest() error {
	if err := c.openAlone(); err != nil {
		return err
	}
	prefix, limit := cmp.Or(c.get("suggest.q"), c.get("q")), c.count("suggest.count", 10)
	switch {
	case c.err != nil:
		return c.err
	case prefix == "":
		return badRequest("/suggest needs suggest.q")
	case c.get("suggest.cfq") != "":
		return badRequest("the parameter suggest.cfq is not supported")
	}
	dictionaries := c.all("suggest.dictionary")
	if dictionaries == nil {
		dictionaries = []string{allFieldsDictionary}
	}
	lists := make([][]search.Bucket, len(dictionaries))
	for i, field := range dictionaries {
		if c.typeOf(field) == "" {
			field = ""
		}
		var err error
		if lists[i], err = search.Suggest(c.ctx, field, prefix, limit, c.reader); err != nil {
			return err
		}
	}

	c.begin(http.StatusOK, false)
	c.out.key("suggest").begin(object)
	for i, name := range dictionaries {
		writeSuggestions(c.out.key(name), prefix, lists[i])
	}
	c.out.end()
	return c.finish(http.StatusOK)
}

func writeSuggestions(e encoder, prefix string, suggestions []search.Bucket) {
	e.begin(object)
	e.key(prefix).begin(object)
	e.key("numFound").integer(int64(len(suggestions)))
	e.key("suggestions").begin(array)
	for _, suggestion := range suggestions {
		e.begin(object)
		e.key("term").text(termText(suggestion.Key))
		e.key("weight").long(suggestion.Count)
		e.key("payload").text("")
		e.end()
	}
	e.end()
	e.end()
	e.end()
}
