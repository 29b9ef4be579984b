package canal

import (
	"maps"
	"slices"

	"sluice/mapping"
)

// mostMarks bounds the ids, terms and values that wait for a read. Past it, a reconcile is as quick.
const mostMarks = 500_000

// work is what the transactions since the last commit ask of an index. The last word on each id wins,
// and a mark to read it again beats any.
type work struct {
	outcomes []mapping.Outcome
	places   map[string]int
	// bytes is the size of the outcomes.
	bytes int
	// claims holds, for each id whose outcome stands only if the index held a certain document, its holding.
	claims map[string]holding
	marks
}

// marks is the part of the work that needs MySQL.
type marks struct {
	dirty map[string]bool
	terms map[string]bool
	// seeks holds false for those that have been sought.
	seeks map[seek]bool
	// roots holds the tables to reconcile, and cause the last reason for one.
	roots map[mapping.TableName]bool
	cause string
}

type seek struct {
	probe  *mapping.Probe
	values string
}

func (w *work) set(o *mapping.Outcome) {
	w.bytes += o.Size() + 64
	if place, ok := w.places[o.ID]; ok {
		w.outcomes[place] = *o
		return
	}
	put(&w.places, o.ID, len(w.outcomes))
	w.outcomes = append(w.outcomes, *o)
}

func (w *work) has(id string) bool {
	_, ok := w.places[id]
	return ok
}

// withdraw takes back the outcome of an id, and marks the id to be read again.
func (w *work) withdraw(id string) {
	w.Reread(id)
	if place, ok := w.places[id]; ok {
		last := len(w.outcomes) - 1
		w.outcomes[place], w.places[w.outcomes[last].ID] = w.outcomes[last], place
		w.outcomes = w.outcomes[:last]
		delete(w.places, id)
	}
}

func (w *work) clearOutcomes() { w.outcomes, w.places, w.bytes = nil, nil, 0 }

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (m *marks) count() int { return len(m.dirty) + len(m.terms) + len(m.seeks) }

// Reread implements part of mapping.Impact.
func (m *marks) Reread(id string) { put(&m.dirty, id, true) }

func (m *marks) rereadAll(ids []string) {
	for _, id := range ids {
		m.Reread(id)
	}
}

// Seek implements part of mapping.Impact.
func (m *marks) Seek(probe *mapping.Probe, values string) {
	if _, known := m.seeks[seek{probe, values}]; !known {
		put(&m.seeks, seek{probe, values}, true)
	}
}

// Fire implements part of mapping.Impact.
func (m *marks) Fire(term string) { put(&m.terms, term, true) }

// Reconcile implements part of mapping.Impact.
func (m *marks) Reconcile(root *mapping.Root, cause string) {
	m.reconcile(cause, root.Relation.Table.Name)
}

func (m *marks) reconcile(cause string, roots ...mapping.TableName) {
	for _, name := range roots {
		put(&m.roots, name, true)
		m.cause = cause
	}
}

// bound trades the marks for a reconcile if there are too many.
func (m *marks) bound(plan *mapping.Plan) {
	if m.count() > mostMarks {
		*m = marks{}
		m.reconcile("more documents changed at once than are worth reading one by one", rootNames(plan)...)
	}
}

func (m *marks) add(other *marks) {
	m.rereadAll(slices.Collect(maps.Keys(other.dirty)))
	for term := range other.terms {
		m.Fire(term)
	}
	for s := range other.seeks {
		m.Seek(s.probe, s.values)
	}
	m.reconcile(other.cause, slices.Collect(maps.Keys(other.roots))...)
}

// takeSeeks returns the values that are still to be sought, by probe.
func (m *marks) takeSeeks() map[*mapping.Probe][]mapping.Row {
	wanted := map[*mapping.Probe][]mapping.Row{}
	for s, due := range m.seeks {
		if due {
			wanted[s.probe], m.seeks[s] = append(wanted[s.probe], mapping.RowOfKey(s.values)), false
		}
	}
	return wanted
}
