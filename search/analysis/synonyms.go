package analysis

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// synonyms maps the key of some words to all that they are searched as. The key of every shorter
// run of their first words is present too, with no readings, so that a look-up knows when to go on.
type synonyms map[string][][]step

// WithSynonyms returns a copy of a whose queries use these synonyms in place of its own. The lines
// are in Solr's format: "a, b, c" makes each find all three, and "a, b => c, d" searches c and d in
// place of a or b. A backslash makes the next character plain.
func (a *Analyzer) WithSynonyms(lines []string) (*Analyzer, error) {
	rules, err := parseSynonyms(lines)
	if err != nil {
		return nil, err
	}
	with := *a
	with.synonyms = synonyms{}
	for _, rule := range rules {
		readings := a.cutEach(rule.to)
		for _, from := range a.cutEach(rule.from) {
			with.synonyms.add(from, readings)
		}
	}
	return &with, nil
}

// CheckSynonyms returns the error that WithSynonyms would.
func CheckSynonyms(lines []string) error {
	_, err := parseSynonyms(lines)
	return err
}

func (a *Analyzer) cutEach(texts []string) (cuts [][]step) {
	for _, text := range texts {
		if steps := a.cutPath(text, true); len(steps) > 0 {
			cuts = append(cuts, steps)
		}
	}
	return cuts
}

func (s synonyms) add(from []step, readings [][]step) {
	var key []byte
	for _, word := range from {
		key = appendKey(key, word.Text)
	}
	// Every prefix goes in, since a query may cut the same characters at other places.
	for at := range string(key) {
		if _, ok := s[string(key[:at])]; !ok {
			s[string(key[:at])] = nil
		}
	}
	known := s[string(key)]
	for _, reading := range readings {
		same := func(other []step) bool {
			return slices.EqualFunc(reading, other, func(a, b step) bool { return a.Text == b.Text })
		}
		if !slices.ContainsFunc(known, same) {
			known = append(known, reading)
		}
	}
	s[string(key)] = known
}

// appendKey adds a term to a key. Chinese terms are run together, so that the key does not depend on
// where they were cut.
func appendKey(key []byte, term string) []byte {
	if last, size := utf8.DecodeLastRune(key); size > 0 && classify(last, size).class != single &&
		classify(utf8.DecodeRuneInString(term)).class != single {
		key = append(key, ' ')
	}
	return append(key, term...)
}

// match finds the longest run at the start of steps that has synonyms. Its length is zero if none has.
func (s synonyms) match(steps []step) (length int, readings [][]step) {
	if len(s) == 0 {
		return 0, nil
	}
	key := make([]byte, 0, 64)
	for i, word := range steps {
		key = appendKey(key, word.Text)
		found, ok := s[string(key)]
		if !ok {
			break
		}
		if len(found) > 0 {
			length, readings = i+1, found
		}
	}
	return length, readings
}

func (s synonyms) starts(steps []step) bool {
	length, _ := s.match(steps)
	return length > 0
}

type synonymRule struct{ from, to []string }

func parseSynonyms(lines []string) ([]synonymRule, error) {
	var rules []synonymRule
	for number, line := range listEntries(lines) {
		rule, err := parseSynonymRule(line)
		if err != nil {
			return nil, fmt.Errorf("synonyms, line %d (%q): %w", number, line, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseSynonymRule(line string) (synonymRule, error) {
	sides := [][]string{nil}
	var entry strings.Builder
	endEntry := func() {
		if text := strings.TrimSpace(entry.String()); text != "" {
			sides[len(sides)-1] = append(sides[len(sides)-1], text)
		}
		entry.Reset()
	}
	// A Chinese keyboard gives the full-width comma.
	line = strings.ReplaceAll(line, "，", ",")
	for at := 0; at < len(line); at++ {
		switch {
		case line[at] == '\\' && at+1 < len(line):
			at++
			entry.WriteByte(line[at])
		case line[at] == ',':
			endEntry()
		case strings.HasPrefix(line[at:], "=>"):
			at++
			endEntry()
			sides = append(sides, nil)
		default:
			entry.WriteByte(line[at])
		}
	}
	endEntry()

	rule := synonymRule{from: sides[0], to: sides[len(sides)-1]}
	switch {
	case len(sides) > 2:
		return rule, errors.New("a line may have only one =>")
	case len(sides) == 2 && (len(rule.from) == 0 || len(rule.to) == 0):
		return rule, errors.New("=> needs a word on each side")
	}
	return rule, nil
}
