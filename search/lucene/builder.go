package lucene

import (
	"slices"
	"strings"

	"sluice/mapping"
	"sluice/search"
)

// builder makes the nodes of the tree, by the types of their fields.
type builder struct{ *Options }

type occur uint8

const (
	should occur = iota
	must
	mustNot
)

// clause is a query or, until its neighbours are known, the text of a bare word.
type clause struct {
	occur occur
	query search.Query
	text  string
	// loose marks a bare word that no operator touches.
	loose bool
}

// combine joins the clauses of one group.
func (b builder) combine(list []clause, fields []search.WeightedField, minShould *search.MinShould) (search.Query, error) {
	allLoose := !slices.ContainsFunc(list, func(c clause) bool { return !c.loose })
	if b.takesSeveralWords(fields) && (b.MinShould == nil || allLoose) {
		list = joinLoose(list)
	}
	var result search.Bool
	for _, c := range list {
		// Chinese has no spaces, so one clause may hold many of the words that the minimum is about.
		query, least := c.query, minShould
		if c.occur == mustNot {
			least = nil
		}
		if query == nil {
			var err error
			if query, err = b.match(fields, c.text, least); err != nil {
				return nil, err
			}
		} else if len(list) == 1 && (c.occur == should || b.AllWords) {
			query = withMinimum(query, least) // a group that is the whole query
		}
		switch {
		case len(list) == 1 && c.occur != mustNot:
			return query, nil
		case c.occur == must:
			result.Must = append(result.Must, query)
		case c.occur == should:
			result.Should = append(result.Should, query)
		default:
			result.MustNot = append(result.MustNot, query)
		}
	}
	if len(list) == 0 {
		return search.None{}, nil
	}
	if minShould != nil {
		result.MinShould = *minShould
	} else {
		result.Should = gatherTerms(result.Should)
	}
	return result, nil
}

// withMinimum applies a minimum, unless it is nil, to a query's optional clauses or words.
func withMinimum(query search.Query, least *search.MinShould) search.Query {
	if least == nil {
		return query
	}
	switch q := query.(type) {
	case search.Match:
		q.MinShould = *least
		return q
	case search.Bool:
		q.MinShould = *least
		return q
	}
	return query
}

// takesSeveralWords reports whether loose words are searched in the fields as one text. Elasticsearch
// does so even in a string, which must then equal all of it.
func (b builder) takesSeveralWords(fields []search.WeightedField) bool {
	return b.allText(fields) || b.Dialect == Elasticsearch && (len(fields) > 1 || b.typeOf(fields[0].Name) == mapping.String)
}

// joinLoose makes one text of loose words in a row, so that a synonym of several words is found.
func joinLoose(list []clause) []clause {
	joined := list[:0]
	for i := 0; i < len(list); {
		c, end := list[i], i+1
		for c.loose && end < len(list) && list[end].loose {
			end++
		}
		if end > i+1 {
			var text strings.Builder
			for _, word := range list[i:end] {
				text.WriteString(word.text)
				text.WriteByte(' ')
			}
			c.text = text.String()[:text.Len()-1]
		}
		joined, i = append(joined, c), end
	}
	return joined
}

// gatherTerms turns a long list of values of one field into one clause, as Solr does, so that
// id:(1 2 3 …) is quick and is not held to the limit on clauses.
func gatherTerms(queries []search.Query) []search.Query {
	const fewest = 16
	if len(queries) < fewest {
		return queries
	}
	var terms search.Terms
	for i, query := range queries {
		term, ok := query.(search.Term)
		if !ok || i > 0 && term.Field != terms.Field {
			return queries
		}
		terms.Field, terms.Values = term.Field, append(terms.Values, term.Value)
	}
	return []search.Query{terms}
}

func (b builder) typeOf(field string) mapping.Type {
	if b.Type == nil || field == "" {
		return ""
	}
	return b.Type(field)
}

// isCut reports whether the field may hold text, which only the executor can cut into words.
func (b builder) isCut(field string) bool {
	t := b.typeOf(field)
	return t == mapping.Text || t == mapping.JSON || t == ""
}

func (b builder) allText(fields []search.WeightedField) bool {
	for _, field := range fields {
		if !b.isCut(field.Name) {
			return false
		}
	}
	return true
}

// match searches for bare words, of which it needs least, unless that is nil.
func (b builder) match(fields []search.WeightedField, text string, least *search.MinShould) (search.Query, error) {
	if b.FieldsApart && len(fields) > 1 {
		return b.inEach(fields, func(field string) (search.Query, error) { return b.match(search.In(field), text, least) })
	}
	return b.byType(fields, text, func(cut []search.WeightedField) search.Query {
		return withMinimum(search.Match{Fields: cut, Tie: b.Tie, Text: text, AllWords: b.AllWords, Lenient: b.Lenient}, least)
	})
}

func (b builder) phrase(fields []search.WeightedField, text string, slop int) (search.Query, error) {
	return b.byType(fields, text, func(cut []search.WeightedField) search.Query {
		return search.Phrase{Fields: cut, Tie: b.Tie, Text: text, Slop: slop, Lenient: b.Lenient}
	})
}

// byType searches the text fields with one node, and each other field for text as a whole value.
func (b builder) byType(fields []search.WeightedField, text string, inText func([]search.WeightedField) search.Query) (search.Query, error) {
	// Among several fields a date needs this package, for its arithmetic. The rest is the executor's.
	if b.allText(fields) || len(fields) > 1 && !slices.ContainsFunc(fields, b.isDate) {
		return inText(fields), nil
	}
	dates, others := fields, []search.WeightedField(nil)
	if len(fields) > 1 {
		dates = slices.DeleteFunc(slices.Clone(fields), func(f search.WeightedField) bool { return !b.isDate(f) })
		others = slices.DeleteFunc(slices.Clone(fields), b.isDate)
	}
	whole, err := b.inEach(dates, func(field string) (search.Query, error) { return b.equal(field, text) })
	if err != nil || len(others) == 0 {
		return whole, err
	}
	if _, none := whole.(search.None); none {
		return inText(others), nil
	}
	return search.DisMax{Queries: []search.Query{inText(others), whole}, Tie: b.Tie}, nil
}

func (b builder) isDate(field search.WeightedField) bool { return b.typeOf(field.Name) == mapping.Date }

func (b builder) equal(field, text string) (search.Query, error) {
	first, err := b.convert(field, text, false)
	if err != nil || b.typeOf(field) != mapping.Date {
		return search.Term{Field: field, Value: first}, err
	}
	last, err := b.convert(field, text, true)
	if last == first { // so that gatherTerms can join a list of dates
		return search.Term{Field: field, Value: first}, err
	}
	return search.Range{Field: field, Interval: search.Interval{Min: first, Max: last}}, err
}

func (b builder) convert(field, text string, roundUp bool) (value search.Value, err error) {
	switch t := b.typeOf(field); {
	case t == mapping.Date && b.Date != nil:
		value, err = b.Date(text, roundUp)
	default:
		value, err = search.String(text).As(t)
	}
	if err != nil {
		return value, search.Errorf(search.BadValue, "field %s: %v", field, err)
	}
	return value, nil
}

var everyTextField = search.In("")

// inEach makes a node for each field, and joins them to score by the best.
func (b builder) inEach(fields []search.WeightedField, node func(field string) (search.Query, error)) (search.Query, error) {
	if len(fields) == 0 {
		fields = everyTextField
	}
	var queries []search.Query
	for _, field := range fields {
		query, err := node(field.Name)
		if err != nil && b.Lenient && search.KindOf(err) == search.BadValue {
			continue
		} else if err != nil {
			return nil, err
		}
		if field.Boost != 1 {
			query = search.Boost{Query: query, Factor: field.Boost}
		}
		if len(fields) == 1 {
			return query, nil
		}
		queries = append(queries, query)
	}
	if len(queries) == 0 {
		return search.None{}, nil
	}
	return search.DisMax{Queries: queries, Tie: b.Tie}, nil
}

// pattern is inEach for a node that only text and strings can match.
func (b builder) pattern(fields []search.WeightedField, node func(field string) search.Query) (search.Query, error) {
	return b.inEach(fields, func(field string) (search.Query, error) {
		if t := b.typeOf(field); t != mapping.String && !b.isCut(field) {
			return nil, search.Errorf(search.BadValue, "field %s is of type %s, and patterns match only text and strings", field, t)
		}
		return node(field), nil
	})
}

func (b builder) prefix(fields []search.WeightedField, prefix string) (search.Query, error) {
	return b.pattern(fields, func(field string) search.Query { return search.Prefix{Field: field, Prefix: prefix} })
}

func (b builder) wildcard(fields []search.WeightedField, pattern string) (search.Query, error) {
	return b.pattern(fields, func(field string) search.Query { return search.Wildcard{Field: field, Pattern: pattern} })
}

func (b builder) fuzzy(fields []search.WeightedField, text string, edits int) (search.Query, error) {
	return b.pattern(fields, func(field string) search.Query {
		return search.Fuzzy{Field: field, Text: text, Fuzziness: search.Fuzziness{Edits: edits}}
	})
}

func (b builder) regexp(fields []search.WeightedField, pattern string) (search.Query, error) {
	pattern, err := Regexp(pattern)
	if err != nil {
		return nil, err
	}
	return b.pattern(fields, func(field string) search.Query { return search.Regexp{Field: field, Pattern: pattern} })
}

func (b builder) exists(fields []search.WeightedField) (search.Query, error) {
	if len(fields) == 0 {
		return search.None{}, nil
	}
	return b.inEach(fields, func(field string) (search.Query, error) { return search.Exists{Field: field}, nil })
}

// bound is one end of a range, which is open unless set.
type bound struct {
	text         string
	set, exclude bool
}

func (b builder) between(fields []search.WeightedField, low, high bound) (search.Query, error) {
	return b.inEach(fields, func(field string) (_ search.Query, err error) {
		if field == "" {
			return nil, search.Errorf(search.BadValue, "a range needs a field, as in price:[1 TO 5]")
		}
		if !low.set && !high.set {
			return search.Exists{Field: field}, nil
		}
		interval := search.Interval{ExcludeMin: low.exclude, ExcludeMax: high.exclude}
		if low.set {
			interval.Min, err = b.convert(field, low.text, low.exclude)
		}
		if high.set && err == nil {
			interval.Max, err = b.convert(field, high.text, !high.exclude)
		}
		return search.Range{Field: field, Interval: interval}, err
	})
}
