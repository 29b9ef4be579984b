package lucene

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"sluice/search"
)

// Regexp rewrites one of Lucene's regular expressions in the syntax of package regexp. Intersection
// (&), numeric intervals (<1-5>) and the empty language (#) have no equal there, and are refused.
func Regexp(pattern string) (string, error) {
	if len(pattern) > search.MaxPattern {
		return "", search.Errorf(search.LimitPassed, "a regular expression is longer than %d bytes", search.MaxPattern)
	}
	var rewritten strings.Builder
	inClass := false
	for at := 0; at < len(pattern); at++ {
		switch c := pattern[at]; {
		case c == '\\' && at+1 < len(pattern):
			if at++; strings.IndexByte("dDsSwW-", pattern[at]) >= 0 {
				rewritten.WriteString(pattern[at-1 : at+1])
			} else {
				rewritten.WriteString(regexp.QuoteMeta(pattern[at : at+1]))
			}
		case inClass || c == '[':
			inClass = c != ']'
			rewritten.WriteByte(c)
		case c == '"':
			plain, _, _ := strings.Cut(pattern[at+1:], `"`)
			rewritten.WriteString("(?:" + regexp.QuoteMeta(plain) + ")")
			at += len(plain) + 1
		case c == '@':
			rewritten.WriteString("(?:.*)")
		case c == '^' || c == '$':
			rewritten.WriteString(`\` + string(c))
		case c == '&' || c == '<' || c == '#':
			return "", search.Errorf(search.BadRequest, `the operator %c of /%s/ is not supported; write \%[1]c for the character itself`, c, pattern)
		default:
			rewritten.WriteByte(c)
		}
	}
	if _, err := syntax.Parse(rewritten.String(), syntax.Perl); err != nil {
		return "", search.Errorf(search.BadRequest, "/%s/: %v", pattern, err)
	}
	return rewritten.String(), nil
}
