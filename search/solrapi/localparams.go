package solrapi

import (
	"strings"
)

// localParams reads the {!type name=value …} at the start of text, and returns what follows it. A
// text that does not start so has none. A value $name stands for that parameter of the request.
func (p *params) localParams(text string) (local paramList, rest string) {
	rest, found := strings.CutPrefix(text, "{!")
	if !found {
		return nil, text
	}
	for len(local) < maxParams {
		rest = strings.TrimLeft(rest, " \t\r\n")
		end := strings.IndexAny(rest, "= \t\r\n}")
		if end < 0 {
			break
		}
		if rest[0] == '}' {
			return local, rest[1:]
		}
		entry := param{"type", rest[:end]}
		if rest = rest[end:]; rest[0] == '=' {
			entry.name = entry.value
			entry.value, rest = p.localValue(rest[1:])
		}
		p.fail(checkSupported(entry))
		local = append(local, entry)
	}
	p.fail(badRequest("the local parameters of %.200q are never closed with }", text))
	return nil, ""
}

var localEscapes = map[byte]byte{'n': '\n', 't': '\t', 'r': '\r'}

func (p *params) localValue(text string) (value, rest string) {
	if text == "" || text[0] != '\'' && text[0] != '"' {
		end := strings.IndexAny(text, " \t\r\n}")
		if end < 0 {
			return "", ""
		}
		if text[0] == '$' {
			return p.get(text[1:end]), text[end:]
		}
		return text[:end], text[end:]
	}
	var plain []byte
	for at := 1; at < len(text); at++ {
		c := text[at]
		if c == text[0] {
			return string(plain), text[at+1:]
		}
		if c == '\\' && at+1 < len(text) {
			at++
			if c = text[at]; localEscapes[c] != 0 {
				c = localEscapes[c]
			}
		}
		plain = append(plain, c)
	}
	return "", ""
}

// subject reads a parameter such as facet.field, whose local parameters qualify the field or query
// that follows them. The key is what the reply calls it.
func (p *params) subject(text string) (s scope, key string) {
	local, rest := p.localParams(text)
	if value, ok := local.lookup("v"); ok {
		rest = value
	}
	s = scope{params: p, local: local, field: strings.TrimSpace(rest)}
	if key, ok := local.lookup("key"); ok {
		return s, key
	}
	return s, s.field
}

// excluded returns the tags of the filters that a facet or a statistic lifts.
func (s scope) excluded() []string { return splitList(s.local.get("ex")) }
