package segment

import (
	"bytes"
	"slices"
)

// Inverter collects one field of a new segment. Documents come in ascending order, and so do the
// positions within each.
type Inverter struct {
	keys   keyTable
	tokens []token
	norms  []byte
	pairs  []pair // for Numbers: a key and its document

	spare             []pair
	places            []uint32
	occurrences       []occurrence
	docs, freqs, gaps []uint32
	terms             termsWriter
	column            columnWriter
}

type occurrence struct{ doc, position uint32 }

type token struct {
	key uint32
	occurrence
}

// AddWord adds a term to a field of Words. Positions are below 1<<31.
func (v *Inverter) AddWord(doc uint32, term []byte, position uint32) {
	v.tokens = append(v.tokens, token{v.keys.intern(term), occurrence{doc, position}})
}

// SetLength says that a document has a field of Words, and how long that is.
func (v *Inverter) SetLength(doc uint32, length int) { v.norms[doc] = Norm(length) }

// AddString adds a key to a field of Strings.
func (v *Inverter) AddString(doc uint32, key []byte) { v.AddWord(doc, key, 0) }

// AddNumber adds a key to a field of Numbers.
func (v *Inverter) AddNumber(doc uint32, key uint64) { v.pairs = append(v.pairs, pair{key, doc}) }

func (v *Inverter) write(o *output, f Field, docs int) {
	v.keys.reset()
	v.tokens, v.pairs, v.norms = v.tokens[:0], v.pairs[:0], resized(v.norms, docs)
	clear(v.norms)
	f.Fill(v)
	switch f.Kind {
	case Words:
		v.terms.start(o, v.norms)
		v.eachKey(v.writeTerm)
		v.terms.finish()
	case Strings:
		v.column.start(o, Strings)
		v.eachKey(v.writeString)
		v.column.finish(docs)
	case Numbers:
		v.column.start(o, Numbers)
		v.writeNumbers()
		v.column.finish(docs)
	}
}

// eachKey visits the keys in order, each with its occurrences, which a counting sort brings together.
func (v *Inverter) eachKey(visit func(key []byte, occurrences []occurrence)) {
	v.sortKeys()
	places := resized(v.places, len(v.pairs))
	clear(places)
	for _, t := range v.tokens {
		places[t.key]++
	}
	var start uint32
	for _, p := range v.pairs {
		start, places[p.value] = start+places[p.value], start
	}
	occurrences := resized(v.occurrences, len(v.tokens))
	for _, t := range v.tokens {
		occurrences[places[t.key]] = t.occurrence
		places[t.key]++
	}
	v.places, v.occurrences, start = places, occurrences, 0
	for _, p := range v.pairs {
		visit(v.keys.key(p.value), occurrences[start:places[p.value]])
		start = places[p.value]
	}
}

// sortKeys leaves the keys' numbers in the values of pairs, in the keys' order.
func (v *Inverter) sortKeys() {
	for id := range v.keys.len() {
		v.pairs = append(v.pairs, pair{head(v.keys.key(id)), id})
	}
	v.pairs, v.spare = sortPairs(v.pairs, v.spare)
	for rest := v.pairs; len(rest) > 0; {
		n := equalKeys(rest)
		if n > 1 {
			slices.SortFunc(rest[:n], func(a, b pair) int { return bytes.Compare(v.keys.key(a.value), v.keys.key(b.value)) })
		}
		rest = rest[n:]
	}
}

func (v *Inverter) writeTerm(term []byte, occurrences []occurrence) {
	n := len(occurrences)
	docs, freqs, gaps := resized(v.docs, n), resized(v.freqs, n), resized(v.gaps, n)
	count, last := 0, occurrence{doc: Missing}
	for i, o := range occurrences {
		if o.doc == last.doc {
			freqs[count-1]++
			gaps[i] = o.position - last.position
		} else {
			docs[count], freqs[count], gaps[i] = o.doc, 1, o.position
			count++
		}
		last = o
	}
	v.terms.add(docs[:count], freqs[:count], gaps)
	v.terms.endTerm(term)
	v.docs, v.freqs, v.gaps = docs, freqs, gaps
}

func (v *Inverter) writeString(key []byte, occurrences []occurrence) {
	for i, o := range occurrences {
		if i == 0 || o.doc != occurrences[i-1].doc {
			v.column.ranked = append(v.column.ranked, o.doc)
		}
	}
	v.column.endString(key)
}

func (v *Inverter) writeNumbers() {
	v.pairs, v.spare = sortPairs(v.pairs, v.spare)
	for i, p := range v.pairs {
		v.column.ranked = append(v.column.ranked, p.value)
		if i+1 == len(v.pairs) || v.pairs[i+1].key != p.key {
			v.column.endNumber(p.key)
		}
	}
}
