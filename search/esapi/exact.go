package esapi

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/mapping"
	"sluice/search"
	"sluice/search/lucene"
)

func (c *clause) term(body value) search.Query {
	var (
		wanted     value
		ignoreCase bool
	)
	field, settings := c.onField(body, "value")
	for key, v := range settings {
		switch key {
		case "value", "term":
			wanted = v
		case "case_insensitive":
			ignoreCase = c.bool(key, v)
		default:
			c.other(key, v)
		}
	}
	c.require("value", wanted.Exists())

	switch {
	case field == "_id", field == "_index":
		return c.anyOf(field, []value{wanted})
	case c.typeOf(field) == mapping.Date:
		return c.matchDate(field, c.text("value", wanted), false)
	case ignoreCase && !c.holdsNoText(field):
		return search.Regexp{Field: c.fieldName(field), Pattern: regexp.QuoteMeta(c.text("value", wanted)), IgnoreCase: true}
	default:
		return search.Term{Field: c.fieldName(field), Value: c.scalar("value", wanted)}
	}
}

func (c *clause) terms(body value) search.Query {
	var query search.Query
	for key, v := range c.members(c.kind, body) {
		switch {
		case v.IsObject():
			c.malformed("[terms] does not support a lookup in another document: list the values of [%s]", key)
		case !v.IsArray():
			c.other(key, v)
		case query != nil:
			c.malformed("[terms] takes one field, but also has [%s]", key)
		default:
			query = c.anyOf(key, c.valueList(c.kind, v))
		}
	}
	c.require("a field", query != nil)
	return search.ConstantScore{Query: query, Score: 1}
}

func (c *clause) ids(body value) search.Query {
	var ids []value
	for key, v := range c.members(c.kind, body) {
		switch key {
		case "values":
			ids = c.valueList(c.kind, v)
		case "type": // of Elasticsearch 6
		default:
			c.other(key, v)
		}
	}
	return c.anyOf("_id", ids)
}

func (d *decoder) valueList(owner string, list value) []value {
	var values []value
	for element := range d.elements(list) {
		if values = append(values, element); len(values) > search.MaxValues {
			d.fail(badSearch(typeQuery, "[%s] has more than the limit of %d values", owner, search.MaxValues))
		}
	}
	return values
}

// anyOf matches documents whose field, _id or _index is one of the values.
func (c *clause) anyOf(field string, values []value) search.Query {
	text := func(v value) string { return c.text(field, v) }
	switch {
	case field == "_id":
		return search.IDs{IDs: mapSlice(values, text)}
	case field == "_index":
		patterns := mapSlice(values, text)
		return search.InIndex{Names: slices.DeleteFunc(mapSlice(c.fieldTypes, (*search.Reader).Name), func(name string) bool {
			return !slices.ContainsFunc(patterns, func(pattern string) bool { return search.MatchGlob(pattern, name) })
		})}
	case c.typeOf(field) == mapping.Date:
		return c.anyDate(field, mapSlice(values, text))
	default:
		return search.Terms{Field: c.fieldName(field), Values: mapSlice(values, func(v value) search.Value { return c.scalar(field, v) })}
	}
}

// anyDate matches any of the spans that the texts stand for. A range for each would pass the limit on
// clauses, so the spans in which the indexes have a single value are replaced by a list of those values.
func (p *parser) anyDate(field string, texts []string) search.Query {
	holders := slices.DeleteFunc(slices.Clone(p.fieldTypes), func(r *search.Reader) bool { return fieldTypes{r}.typeOf(field) != mapping.Date })
	var ranges []search.Query
	single := search.Terms{Field: field}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		span, ok := p.matchDate(field, text, false).(search.Range)
		if !ok || p.err != nil {
			return search.None{}
		}
		found, err := search.ListTerms(p.ctx, &search.TermsRequest{Field: field, Interval: span.Interval, Limit: 2}, holders...)
		if p.fail(err); len(found) == 1 {
			single.Values = append(single.Values, found[0].Key)
		} else if len(found) > 1 {
			ranges = append(ranges, span)
		}
	}
	return search.Bool{Should: append(ranges, single)}
}

func mapSlice[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, element := range from {
		to[i] = convert(element)
	}
	return to
}

// between reads a range query.
func (c *clause) between(body value) search.Query {
	var (
		q            search.Range
		lower, upper value
		dates        calendar
	)
	field, settings := c.only(c.kind, body)
	for key, v := range c.members(c.kind, settings) {
		switch key {
		case "gt", "gte":
			lower, q.ExcludeMin = v, key == "gt"
		case "lt", "lte":
			upper, q.ExcludeMax = v, key == "lt"
		case "from":
			lower = v
		case "to":
			upper = v
		case "include_lower":
			q.ExcludeMin = !c.bool(key, v)
		case "include_upper":
			q.ExcludeMax = !c.bool(key, v)
		case "relation":
			c.choice(key, v, "intersects", "within", "contains") // all the same for a field of single points
		default:
			if !dates.read(&c.decoder, key, v) {
				c.other(key, v)
			}
		}
	}
	q.Field = c.fieldName(field)
	q.Min = c.bound(q.Field, lower, dates, q.ExcludeMin)
	q.Max = c.bound(q.Field, upper, dates, !q.ExcludeMax)
	if q.Min.IsZero() && q.Max.IsZero() {
		return search.Exists{Field: q.Field}
	}
	return q
}

// bound reads a value of a field. Null, or no value, gives the missing one.
func (p *parser) bound(field string, v value, dates calendar, roundUp bool) search.Value {
	switch {
	case v.Type == gjson.Null:
		return search.Value{}
	case p.typeOf(field) != mapping.Date:
		return p.scalar(field, v)
	case v.Type == gjson.Number && dates.format == nil:
		dates.format = dateFormat{epochMillis} // or 2024 would be a year
	}
	date, err := dates.date(p.now, p.text(field, v), roundUp)
	p.fail(err)
	return date
}

func (c *clause) exists(body value) search.Query {
	var field string
	for key, v := range c.members(c.kind, body) {
		if key == "field" {
			field = c.text(key, v)
		} else {
			c.other(key, v)
		}
	}
	c.require("field", field != "")
	if field = strings.TrimSuffix(field, ".*"); !strings.Contains(field, "*") {
		return search.Exists{Field: c.fieldName(field)}
	}
	return c.fieldList([]string{field}).each(0, func(name string) search.Query { return search.Exists{Field: name} })
}

// pattern reads a prefix, wildcard or regexp query.
func (c *clause) pattern(body value) search.Query {
	var (
		pattern    value
		ignoreCase bool
	)
	field, settings := c.onField(body, "value")
	for key, v := range settings {
		switch {
		case key == "value", key == c.kind:
			pattern = v
		case key == "case_insensitive":
			ignoreCase = c.bool(key, v)
		case key == "rewrite":
			c.requireDefault(key, v, "constant_score")
		case key == "flags" && c.kind == "regexp":
			c.choice(key, v, "all")
		case key == "flags_value" && c.kind == "regexp":
			c.choice(key, v, "255", "65535") // ALL, in two releases of Lucene
		case key == "max_determinized_states" && c.kind == "regexp":
		default:
			c.other(key, v)
		}
	}
	c.require("value", pattern.Exists())
	field = c.textField(field)

	switch text := c.text("value", pattern); c.kind {
	case "prefix":
		return search.Prefix{Field: field, Prefix: text, IgnoreCase: ignoreCase}
	case "wildcard":
		return search.Wildcard{Field: field, Pattern: text, IgnoreCase: ignoreCase}
	default:
		return search.Regexp{Field: field, Pattern: c.regexp(text), IgnoreCase: ignoreCase}
	}
}

// regexp returns one of Lucene's regular expressions in Go's syntax.
func (d *decoder) regexp(pattern string) string {
	rewritten, err := lucene.Regexp(pattern)
	if err != nil {
		d.fail(badSearch(typeQuery, "%v", err))
	}
	return rewritten
}

// textField returns the name of a field that the clause needs strings of.
func (c *clause) textField(name string) string {
	name = c.fieldName(name)
	if c.holdsNoText(name) {
		c.fail(badSearch(typeQuery, "[%s] needs a text or keyword field, and [%s] is of type [%s]", c.kind, name, c.typeOf(name)))
	}
	return name
}

func (c *clause) fuzzy(body value) search.Query {
	q := search.Fuzzy{Fuzziness: search.Fuzziness{Edits: search.AutoEdits}}
	field, settings := c.onField(body, "value")
	for key, v := range settings {
		if key == "value" {
			q.Text = c.text(key, v)
		} else if !c.fuzziness(&q.Fuzziness, key, v) {
			c.other(key, v)
		}
	}
	c.require("value", q.Text != "")
	q.Field = c.textField(field)
	return q
}
