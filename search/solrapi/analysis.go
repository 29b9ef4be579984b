package solrapi

import (
	"cmp"
	"net/http"
	"slices"

	"sluice/mapping"
	"sluice/search/analysis"
	"sluice/search/lucene"
)

// maxAnalysisBytes bounds a text to analyse, since the reply is a hundred times its size.
const maxAnalysisBytes = 64 << 10

func (c *call) serveAnalysis() error {
	if err := c.openAlone(); err != nil {
		return err
	}
	value, query := c.get("analysis.fieldvalue"), cmp.Or(c.get("analysis.query"), c.get("q"))
	types, names := splitList(c.all("analysis.fieldtype")...), splitList(c.all("analysis.fieldname")...)
	if types == nil && names == nil {
		types = []string{string(mapping.Text)}
	}
	switch {
	case value == "" && query == "":
		return badRequest("/analysis/field needs analysis.fieldvalue or analysis.query")
	case (len(value)+len(query))*(len(types)+len(names)) > maxAnalysisBytes:
		return limitPassed("/analysis/field takes at most %d bytes of text, over all its fields", maxAnalysisBytes)
	}

	e := c.out
	c.begin(http.StatusOK, false)
	e.key("analysis").begin(object)
	e.key("field_types").begin(object)
	for _, name := range types {
		if !slices.Contains(mapping.Types, mapping.Type(name)) {
			return badRequest("analysis.fieldtype is %.80q, and must be among %v", name, mapping.Types)
		}
		c.writeAnalysis(name, mapping.Type(name), value, query)
	}
	e.end()
	e.key("field_names").begin(object)
	for _, name := range names {
		c.writeAnalysis(name, c.field("analysis.fieldname", name).Type, value, query)
	}
	e.end()
	e.end()
	if c.err != nil {
		return c.err
	}
	return c.finish(http.StatusOK)
}

func (c *call) writeAnalysis(name string, t mapping.Type, value, query string) {
	indexed, queried := []analysis.Term{{Text: value, End: len(value)}}, []analysis.Term{{Text: query, End: len(query)}}
	if t == mapping.Text {
		indexed, queried = cutBothWays(c.reader.Analyzer(), value, query)
	}
	matches := map[string]bool{}
	if c.flag("analysis.showmatch", false) {
		for _, term := range queried {
			matches[term.Text] = true
		}
	}
	c.out.key(name).begin(object)
	if value != "" {
		writeTokens(c.out.key("index"), value, indexed, matches)
	}
	if query != "" {
		writeTokens(c.out.key("query"), query, queried, nil)
	}
	c.out.end()
}

// cutBothWays returns the tokens of value, and the terms of query with their synonyms.
func cutBothWays(analyzer *analysis.Analyzer, value, query string) (indexed, queried []analysis.Term) {
	analyzer.NewCutter().Cut([]byte(value), func(t analysis.Token) {
		indexed = append(indexed, analysis.Term{Text: string(t.Text), Position: t.Position, Start: t.Start, End: t.End})
	})
	positions := map[int]int{}
	for _, term := range analyzer.Terms(query) {
		positions[term.Start] = term.Position
	}
	for _, clause := range analyzer.Query(query) {
		for _, phrase := range clause {
			for _, term := range phrase {
				term.Position += positions[phrase[0].Start]
				queried = append(queried, term)
			}
		}
	}
	return indexed, queried
}

// writeTokens gives offsets in UTF-16 units and positions from 1, as Solr does.
func writeTokens(e encoder, text string, terms []analysis.Term, matches map[string]bool) {
	offsets := lucene.UTF16Offsets(text)
	e.begin(namedList)
	e.key("sluice.Analyzer").begin(array)
	for _, term := range terms {
		e.begin(object)
		e.key("text").text(term.Text)
		if matches[term.Text] {
			e.key("match").boolean(true)
		}
		e.key("start").integer(offsets[term.Start])
		e.key("end").integer(offsets[term.End])
		e.key("type").text("word")
		e.key("position").integer(int64(term.Position) + 1)
		e.end()
	}
	e.end()
	e.end()
}
