package search

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/blevesearch/vellum"
	"github.com/blevesearch/vellum/levenshtein"
	automaton "github.com/blevesearch/vellum/regexp"

	"sluice/mapping"
	"sluice/search/analysis"
	"sluice/search/index"
)

// This file compiles the queries that stand for many terms.

// termFilter chooses terms. The automaton and accept may be nil.
type termFilter struct {
	keyRange
	automaton vellum.Automaton
	accept    func(term []byte) bool
}

func (f *termFilter) accepts(term []byte) bool { return f.accept == nil || f.accept(term) }

func (f *termFilter) holds(term []byte) bool {
	return f.keyRange.holds(term) && (f.automaton == nil || vellum.AutomatonContains(f.automaton, term)) && f.accepts(term)
}

// wordsPassing matches the documents that have a token which passes the filter.
func (c *compiler) wordsPassing(f *index.Field, filter *termFilter, label func() string, s scope) (node, error) {
	text := c.text(f)
	var postings cursor
	return c.setNode(&documentSet{scratch: c.scratch, label: label, field: f, holds: filter.holds, fill: func(set bitset, l *leaf) {
		steps := 0
		for key, term := range text.terms[l.place].Range(filter.from, filter.end, filter.automaton) {
			if c.stoppedAt(&steps) {
				return
			}
			if filter.accepts(key) {
				postings.reset(c.scratch, term)
				postings.addTo(set)
			}
		}
	}}, s)
}

// valuesPassing matches the documents that have a string which passes the filter.
func (c *compiler) valuesPassing(f *index.Field, filter *termFilter, label func() string, s scope) (node, error) {
	field := &columnField{Field: f}
	bounds := filter.intersect(keyRange{end: []byte{index.NumberKeys}})
	if filter.automaton == nil && filter.accept == nil {
		return c.setNode(&columnRange{scratch: c.scratch, field: field, bounds: bounds, label: label}, s)
	}
	return c.setNode(&documentSet{scratch: c.scratch, label: label, field: f, holds: filter.holds, fill: func(set bitset, l *leaf) {
		column, steps := field.in(l), 0
		keys := bounds.in(column)
		for ordinal, key := range column.Keys(keys.first, keys.end, filter.automaton) {
			if c.stoppedAt(&steps) {
				return
			}
			if filter.accepts(key) {
				c.scratch.addRanked(set, column, ordinals{ordinal, ordinal + 1})
			}
		}
	}}, s)
}

// inStrings joins what compile gives for a field that must hold strings, or without a name for each text field.
func (c *compiler) inStrings(name, pattern string, s scope, compile func(*index.Field, scope) (node, error)) (node, error) {
	if len(pattern) > MaxPattern {
		return nil, Errorf(LimitPassed, "a pattern has %d bytes, and the limit is %d", len(pattern), MaxPattern)
	}
	fields := c.defaultFields
	if name != "" {
		fields = In(name)
	}
	var parts []node
	for _, weighted := range fields {
		f, err := c.field(weighted.Name)
		if f == nil {
			return noMatch(), err
		}
		if !f.HasWords() && f.Type != mapping.String {
			return nil, Errorf(BadValue, "field %s is of type %s: only text and strings can be matched with a pattern", f.Name, f.Type)
		}
		part, err := compile(f, s.boosted(weighted.Boost))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return cmp.Or(c.anyOf(parts, 0), noMatch()), nil
}

// patternNode matches a pattern that filterFor compiles, for folded tokens or for whole values.
func (c *compiler) patternNode(name, shown string, s scope, filterFor func(tokens bool) (*termFilter, error)) (node, error) {
	return c.inStrings(name, shown, s, func(f *index.Field, s scope) (node, error) {
		label := func() string { return f.Name + ":" + shown }
		var parts []node
		for _, tokens := range [...]bool{true, false} {
			passing := c.valuesPassing
			if tokens {
				passing = c.wordsPassing
			}
			if tokens != f.HasWords() && f.Type != mapping.JSON {
				continue
			}
			filter, err := filterFor(tokens)
			if err != nil {
				return nil, err
			}
			part, err := passing(f, filter, label, s)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
		return c.anyOf(parts, 0), nil
	})
}

var wildcardQuoter = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

func (q Prefix) compile(c *compiler, s scope) (node, error) {
	return Wildcard{Field: q.Field, Pattern: wildcardQuoter.Replace(q.Prefix) + "*", IgnoreCase: q.IgnoreCase}.compile(c, s)
}

func (q Wildcard) compile(c *compiler, s scope) (node, error) {
	return c.patternNode(q.Field, q.Pattern, s, func(tokens bool) (*termFilter, error) {
		g := parseWildcard(q.Pattern, tokens || q.IgnoreCase)
		if !tokens && q.IgnoreCase {
			return &termFilter{accept: func(value []byte) bool { return g.matches([]byte(analysis.Fold(string(value)))) }}, nil
		}
		filter := &termFilter{keyRange: withPrefix(string(g.prefix()))}
		if !g.isPrefix() {
			filter.accept = g.matches
		}
		return filter, nil
	})
}

// wildcard is a pattern's bytes, and anyRun and anyCharacter. Those are no bytes of UTF-8.
type wildcard []byte

const anyRun, anyCharacter = 0xff, 0xfe

// parseWildcard folds only after it has found the wildcards, which a full-width star must not become.
func parseWildcard(pattern string, fold bool) (w wildcard) {
	escaped := false
	for i, r := range pattern {
		switch plain := escaped; {
		case !plain && r == '\\' && i < len(pattern)-1:
			escaped = true
			continue
		case !plain && r == '*':
			w = append(w, anyRun)
		case !plain && r == '?':
			w = append(w, anyCharacter)
		case fold:
			w = append(w, analysis.Fold(string(r))...)
		default:
			w = utf8.AppendRune(w, r)
		}
		escaped = false
	}
	return w
}

func (w wildcard) prefix() []byte {
	if end := slices.IndexFunc(w, func(b byte) bool { return b >= anyCharacter }); end >= 0 {
		return w[:end]
	}
	return w
}

func (w wildcard) isPrefix() bool { return len(w.prefix()) == len(w)-1 && w[len(w)-1] == anyRun }

// matches only ever goes back to the last anyRun, so it takes at most len(w) * len(term) steps.
func (w wildcard) matches(term []byte) bool {
	p, at, retryP, retryAt := 0, 0, -1, 0
	for at < len(term) {
		switch {
		case p < len(w) && w[p] == anyRun:
			if p++; p == len(w) {
				return true
			}
			retryP, retryAt = p, at
		case p < len(w) && w[p] == term[at]:
			p, at = p+1, at+1
		case p < len(w) && w[p] == anyCharacter:
			p, at = p+1, nextCharacter(term, at)
		case retryP >= 0:
			retryAt = nextCharacter(term, retryAt)
			p, at = retryP, retryAt
		default:
			return false
		}
	}
	for p < len(w) && w[p] == anyRun {
		p++
	}
	return p == len(w)
}

func nextCharacter(text []byte, at int) int {
	for at++; at < len(text) && !utf8.RuneStart(text[at]); {
		at++
	}
	return at
}

func (q Regexp) compile(c *compiler, s scope) (node, error) {
	return c.patternNode(q.Field, "/"+q.Pattern+"/", s, func(tokens bool) (*termFilter, error) {
		pattern := q.Pattern
		if tokens || q.IgnoreCase {
			pattern = "(?i)" + pattern
		}
		if _, err := regexp.Compile(pattern); err != nil {
			return nil, Errorf(BadRequest, "%v", err)
		}
		const mostBytes = 256 << 10 // of instructions, which bounds the time that the automaton takes to build
		a, err := automaton.NewWithLimit(pattern, mostBytes)
		if err != nil {
			return nil, Errorf(BadRequest, "the regular expression %q cannot be used: %v", q.Pattern, err)
		}
		return &termFilter{automaton: a}, nil
	})
}

// editAutomata has a builder for one and for two edits, without and with transpositions. Each is slow to make.
var editAutomata = func() (builders [2][2]func() (*levenshtein.LevenshteinAutomatonBuilder, error)) {
	for edits := range builders {
		for transposing := range builders[edits] {
			builders[edits][transposing] = sync.OnceValues(func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
				return levenshtein.NewLevenshteinAutomatonBuilder(uint8(edits+1), transposing == 1)
			})
		}
	}
	return builders
}()

// near returns the filter for the terms near text, and their distance from it.
func (f Fuzziness) near(text string) (*termFilter, func(term string) int, error) {
	characters := []rune(text)
	if f.Edits == AutoEdits {
		f.Edits = min(len(characters)/3, 2)
	}
	if f.Edits < 0 || f.Edits > 2 || f.PrefixLength < 0 {
		return nil, nil, Errorf(BadRequest, "a fuzzy term allows 0, 1 or 2 edits, after a prefix of 0 or more characters")
	}
	if f.Edits == 0 {
		return &termFilter{keyRange: onlyKey([]byte(text))}, func(string) int { return 0 }, nil
	}
	transposing := 1
	if f.NoTranspositions {
		transposing = 0
	}
	builder, err := editAutomata[f.Edits-1][transposing]()
	if err != nil {
		return nil, nil, fmt.Errorf("prepare fuzzy matching: %w", err)
	}
	dfa, err := builder.BuildDfa(text, uint8(f.Edits))
	if err != nil {
		return nil, nil, Errorf(LimitPassed, "%.80q is too long for a fuzzy term", text)
	}
	prefix := string(characters[:min(f.PrefixLength, len(characters))])
	return &termFilter{keyRange: withPrefix(prefix), automaton: dfa}, func(term string) int {
		_, distance := dfa.MatchAndDistance(term)
		return int(distance)
	}, nil
}

func (q Fuzzy) compile(c *compiler, s scope) (node, error) {
	return c.inStrings(q.Field, q.Text, s, func(f *index.Field, s scope) (node, error) {
		if f.HasWords() {
			return c.fuzzyWords(target{c.text(f), s}, analysis.Fold(q.Text), q.Fuzziness)
		}
		filter, _, err := q.near(q.Text)
		if err != nil {
			return nil, err
		}
		return c.valuesPassing(f, filter, func() string { return f.Name + ":" + q.Text + "~" }, s)
	})
}

// fuzzyWords matches the tokens nearest to text. As in Lucene, each edit takes one character's share off the score.
func (c *compiler) fuzzyWords(t target, text string, fuzziness Fuzziness) (node, error) {
	most, err := expansionLimit(fuzziness.MaxExpansions)
	if err != nil {
		return nil, err
	}
	filter, distance, err := fuzziness.near(text)
	if err != nil {
		return nil, err
	}
	type neighbour struct {
		text       string
		similarity float64
	}
	nearest := newSelection(most, func(a, b neighbour) int {
		return cmp.Or(cmp.Compare(b.similarity, a.similarity), cmp.Compare(a.text, b.text))
	})
	for term := range c.liveTerms(t.textField, filter) {
		shorter := min(utf8.RuneCount(term), utf8.RuneCountInString(text))
		nearest.add(neighbour{string(term), max(0, 1-float64(distance(string(term)))/float64(max(shorter, 1)))})
	}
	found := nearest.sorted()
	if err := c.addClauses(len(found)); err != nil {
		return nil, err
	}
	words, parts := make([]*word, len(found)), make([]node, len(found))
	for i, near := range found {
		words[i] = c.word(t.textField, near.text)
		parts[i] = c.term(words[i], words, t.scope.boosted(near.similarity))
	}
	return cmp.Or(c.anyOf(parts, 0), noMatch()), nil
}
