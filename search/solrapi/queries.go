package solrapi

import (
	"cmp"
	"strings"

	"sluice/mapping"
	"sluice/search"
	"sluice/search/lucene"
)

// query parses a parameter that holds a query, and returns its local parameters too. The parser is the
// one that they name, or else defaultType.
func (c *call) query(text, defaultType string) (search.Query, paramList) {
	// What a person typed into a search box must not be able to choose a parser.
	if defaultType != "" && defaultType != "lucene" {
		return c.parseAs(defaultType, scope{params: &c.params}, text), nil
	}
	local, rest := c.localParams(text)
	if value, ok := local.lookup("v"); ok {
		rest = value
	}
	return c.parseAs(cmp.Or(local.get("type"), "lucene"), scope{params: &c.params, local: local}, rest), local
}

// subquery parses a query that is a part of another, or of a facet.
func (c *call) subquery(text string) search.Query {
	query, _ := c.query(text, "")
	return query
}

// blankQuery matches nothing, but is left out of a query that holds it, as in a AND {!lucene v=$unset}.
var blankQuery = search.Match{IfEmpty: search.EmptyDrops}

func (c *call) parseAs(parser string, s scope, text string) search.Query {
	// Parameters may refer to each other in a circle, or each twice to the next.
	c.depth++
	c.embedded++
	defer func() { c.depth-- }()
	if c.depth > search.MaxDepth || c.embedded > search.MaxClauses {
		c.fail(limitPassed("the request has more than %d queries, or they are nested more than %d deep", search.MaxClauses, search.MaxDepth))
	}
	if c.err != nil {
		return search.None{}
	}

	switch parser {
	case "lucene":
		if strings.TrimSpace(text) == "" {
			return blankQuery
		}
		options := c.syntaxOptions(s)
		options.Embedded = c.embeddedQuery
		if field := strings.TrimSpace(s.get("df")); field != "" {
			options.Fields = search.In(field)
		} else {
			options.Fields = c.reader.DefaultFields()
		}
		return c.checked(lucene.Parse(text, &options))
	case "edismax", "dismax":
		return c.dismax(s, text, parser == "edismax")
	case "bool":
		return c.boolQuery(s)
	case "term", "raw", "terms", "field", "prefix":
		return c.fieldQuery(parser, s, text)
	case "collapse":
		c.fail(badRequest("{!collapse} can only be the whole of an fq"))
	default:
		c.fail(badRequest("the query parser %.80q is not supported: use lucene, edismax, dismax, bool, term, terms, field, prefix or collapse", parser))
	}
	return search.None{}
}

// lacking returns the text of a query for the documents without a value in the field.
func lacking(field string) string { return "*:* -" + field + ":*" }

func (c *call) checked(query search.Query, err error) search.Query {
	if err != nil {
		c.fail(err)
		return search.None{}
	}
	return query
}

func (c *call) syntaxOptions(s scope) lucene.Options {
	return lucene.Options{
		AllWords: s.choice("q.op", "OR", "AND") == "AND",
		Type:     c.typeOf,
		Date:     func(text string, _ bool) (search.Value, error) { return c.clock.date(text) },
	}
}

// typeOf returns "" for a field that the index lacks.
func (c *call) typeOf(name string) mapping.Type {
	field, _ := c.reader.Field(name)
	return field.Type
}

// field returns the field that a parameter names, which must exist.
func (c *call) field(parameter, name string) mapping.Field {
	field, ok := c.reader.Field(name)
	if !ok {
		var names []string
		for _, known := range c.reader.Schema().Fields {
			names = append(names, known.Name)
		}
		c.fail(search.Errorf(search.UnknownField, "%s: undefined field %.80q%s", parameter, name, mapping.Suggest(name, names)))
	}
	return field
}

// value converts text to a value of the field's type.
func (c *call) value(field, text string) (value search.Value) {
	var err error
	if t := c.typeOf(field); t == mapping.Date {
		value, err = c.clock.date(text)
	} else {
		value, err = search.String(text).As(t)
	}
	if err != nil {
		c.fail(search.Errorf(search.BadValue, "field %s: %v", field, err))
	}
	return value
}

// embeddedQuery reads {!parser …} inside a Lucene query. Without v, its text is the word that follows.
func (c *call) embeddedQuery(text string, whole bool) (search.Query, int, error) {
	if !whole {
		local, rest := c.localParams(text)
		if _, ok := local.lookup("v"); !ok {
			rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r > ' ' && r != ')' && r != '^' })
		}
		text = text[:len(text)-len(rest)]
	}
	query := c.subquery(text)
	return query, len(text), c.err
}

func (c *call) boolQuery(s scope) search.Query {
	clauses := func(name string) (queries []search.Query) {
		for _, text := range s.local.all(name) {
			queries = append(queries, c.subquery(text))
		}
		return queries
	}
	query := search.Bool{Must: clauses("must"), Should: clauses("should"), Filter: clauses("filter"), MustNot: clauses("must_not")}
	if s.local.get("excludeTags") != "" {
		c.fail(badRequest("excludeTags of {!bool} is not supported"))
	}
	if text := s.local.get("mm"); text != "" {
		query.MinShould = c.minShould(text)
	}
	if len(query.Must)+len(query.Should)+len(query.Filter)+len(query.MustNot) == 0 {
		return search.None{}
	}
	return query
}

func (c *call) minShould(text string) search.MinShould {
	minShould, err := search.ParseMinShould(text)
	c.fail(err)
	return minShould.Capped()
}

// fieldQuery serves the parsers that take their text as it is, for the field f.
func (c *call) fieldQuery(parser string, s scope, text string) search.Query {
	name := s.local.get("f")
	field := c.field("f of {!"+parser+"}", name)
	switch {
	case parser == "prefix":
		return search.Prefix{Field: name, Prefix: text}
	case parser == "field" && field.Type == mapping.Text:
		return search.Phrase{Fields: search.In(name), Text: text}
	case parser != "terms":
		return search.Term{Field: name, Value: c.value(name, text)}
	case text == "":
		return search.None{}
	}

	separator := cmp.Or(s.local.get("separator"), ",")
	texts := strings.Split(text, separator)
	if separator == " " {
		texts = strings.Fields(text)
	}
	if name == mapping.IDField {
		return search.IDs{IDs: texts}
	}
	values := make([]search.Value, len(texts))
	for i, text := range texts {
		values[i] = c.value(name, text)
	}
	return search.Terms{Field: name, Values: values}
}
