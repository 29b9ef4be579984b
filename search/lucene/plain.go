package lucene

import (
	"iter"
	"strings"

	"sluice/search"
)

// Word is a word or a quoted phrase of a text that a person typed.
type Word struct {
	Text string
	// Sign is '+', '-' or zero.
	Sign   byte
	Quoted bool
}

// Words splits a text at spaces. Quotes make a phrase if they all pair up, and are spaces otherwise.
func Words(text string) iter.Seq[Word] {
	if strings.Count(text, `"`)%2 == 1 {
		text = strings.ReplaceAll(text, `"`, " ")
	}
	return func(yield func(Word) bool) {
		for rest := text; rest != ""; {
			if size := spaceAt(rest); size > 0 {
				rest = rest[size:]
				continue
			}
			var word Word
			if (rest[0] == '+' || rest[0] == '-') && len(rest) > 1 && spaceAt(rest[1:]) == 0 {
				word.Sign, rest = rest[0], rest[1:]
			}
			if word.Quoted = rest[0] == '"'; word.Quoted {
				word.Text, rest, _ = strings.Cut(rest[1:], `"`)
			} else {
				end := 1
				for end < len(rest) && rest[end] != '"' && spaceAt(rest[end:]) == 0 {
					end++
				}
				word.Text, rest = rest[:end], rest[end:]
			}
			if !yield(word) {
				return
			}
		}
	}
}

// ParsePlain reads a query in which only quotes and a leading + or - are special, as Solr's dismax
// parser does. No text is a fault of syntax.
func ParsePlain(text string, options *Options) (search.Query, error) {
	b := builder{options}
	var list []clause
	for word := range Words(text) {
		if len(list) == search.MaxClauses {
			return nil, search.Errorf(search.LimitPassed, "the query has more than %d words", search.MaxClauses)
		}
		c := clause{text: word.Text, loose: word.Sign == 0 && !word.Quoted}
		if word.Sign == '-' {
			c.occur = mustNot
		} else if word.Sign == '+' || options.AllWords {
			c.occur = must
		}
		if word.Quoted {
			var err error
			if c.query, err = b.phrase(options.Fields, word.Text, options.PhraseSlop); err != nil {
				return nil, err
			}
		}
		list = append(list, c)
	}
	return b.combine(list, options.Fields, options.MinShould)
}
