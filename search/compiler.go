package search

import (
	"context"
	"slices"
	"time"
)

// compiler turns the parts of one request into nodes for one index, and holds what they share while they run.
type compiler struct {
	*Reader
	ctx           context.Context
	scratch       *scratch
	ignoreUnknown bool
	deadline      time.Time // zero if there is none
	timedOut      bool

	texts []*textField
	words map[wordKey]*word
	fuzzy map[fuzzyKey]*neighbourhood
	// scorers are the nodes whose scores matter, and scored are their words.
	scorers []interface{ weigh() }
	scored  []*word

	clauses, setBytes, dfaBytes int
	buckets                     bucketBudget
	partial                     bool
}

type wordKey struct {
	field *textField
	text  string
}

func newCompiler(ctx context.Context, reader *Reader, ignoreUnknown bool) *compiler {
	return &compiler{Reader: reader, ctx: ctx, scratch: scratches.Get().(*scratch), ignoreUnknown: ignoreUnknown}
}

func (c *compiler) release() { c.scratch.release() }

// stopped reports that the caller has gone or the time is up. Long loops ask it, and end early.
func (c *compiler) stopped() bool {
	if !c.deadline.IsZero() && time.Now().After(c.deadline) {
		c.timedOut = true
	}
	return c.timedOut || c.ctx.Err() != nil
}

// stoppedAt is stopped for a loop with cheap steps. It counts them.
func (c *compiler) stoppedAt(steps *int) bool {
	*steps++
	return *steps%1024 == 0 && c.stopped()
}

// scope is what a query inherits from those above it.
type scope struct {
	boost   float64
	scoring bool
	depth   int
}

func (s scope) boosted(factor float64) scope {
	s.boost = min(s.boost*factor, maxBoost)
	return s
}

func (s scope) filtering() scope { return scope{boost: 1, depth: s.depth} }

// maxBoost keeps every sum of scores finite.
const maxBoost = 1e30

func checkBoost(boost float64) error {
	if boost >= 0 && boost <= maxBoost {
		return nil
	}
	return Errorf(BadRequest, "a boost must be between 0 and %g, and %g is not", maxBoost, boost)
}

func checkTie(tie float64) error {
	if tie >= 0 && tie <= 1 {
		return nil
	}
	return Errorf(BadRequest, "a tie breaker must be between 0 and 1, and %g is not", tie)
}

// root compiles a query that has no parent.
func (c *compiler) root(q Query, scoring bool) (node, error) {
	n, err := c.compile(q, scope{boost: 1, scoring: scoring})
	if n == nil {
		n = noMatch()
	}
	return n, err
}

func (c *compiler) compile(q Query, s scope) (node, error) {
	if s.depth++; s.depth > MaxDepth {
		return nil, Errorf(LimitPassed, "the query is nested more than %d deep", MaxDepth)
	}
	if q == nil {
		q = All{}
	}
	return q.compile(c, s)
}

func (c *compiler) compileAll(queries []Query, s scope) ([]node, error) {
	var nodes []node
	for _, q := range queries {
		n, err := c.compile(q, s)
		if err != nil {
			return nil, err
		}
		if n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// addClauses accounts for leaves before they are made.
func (c *compiler) addClauses(n int) error {
	if c.clauses += n; c.clauses > MaxClauses {
		return Errorf(LimitPassed, "the query has more than %d clauses; each word counts once for each field", MaxClauses)
	}
	return nil
}

// leafNode gives a matcher the scope's constant score.
func (c *compiler) leafNode(m matcher, s scope) (node, error) {
	return &constant{m, rounded(s.boost)}, c.addClauses(1)
}

// setNode is leafNode for a matcher that may take a bit for each document of a segment.
func (c *compiler) setNode(m matcher, s scope) (node, error) {
	if err := c.addSet(); err != nil {
		return nil, err
	}
	return c.leafNode(m, s)
}

func (c *compiler) addSet() error {
	const maxSetBytes = 128 << 20
	if len(c.leaves) > 0 {
		c.setBytes += int(c.leaves[0].Docs() / 8)
	}
	if c.setBytes > maxSetBytes {
		return Errorf(LimitPassed, "the query's ranges, patterns and lists of terms would take more than %d MB on this index", maxSetBytes>>20)
	}
	return nil
}

// anyOf joins nodes as DisMax does. Without nodes it returns nil.
func (c *compiler) anyOf(parts []node, tie float64) node {
	return c.atLeast(parts, 1, tie)
}

func (c *compiler) atLeast(parts []node, least int, tie float64) node {
	switch {
	case len(parts) == 0:
		return nil
	case least > len(parts):
		return noMatch()
	case least == len(parts) && (tie == 1 || least == 1):
		return c.allOf(parts, nil, nil)
	}
	return &union{scratch: c.scratch, parts: parts, least: max(least, 1), tie: tie}
}

// allOf makes a conjunction, as flat as it can be. It takes over required, which is not empty.
func (c *compiler) allOf(required []node, optional, excluded node) node {
	if len(required) == 1 && optional == nil && excluded == nil {
		return required[0]
	}
	var flat []node
	for _, part := range required {
		if inner, ok := part.(*conjunction); ok && optional == nil && excluded == nil {
			flat, optional, excluded = append(flat, inner.required...), inner.optional, inner.excluded
		} else {
			flat = append(flat, part)
		}
	}
	if flat = withoutEverything(flat); len(flat) == 1 && optional == nil && excluded == nil {
		return flat[0]
	}
	return &conjunction{scratch: c.scratch, required: flat, optional: optional, excluded: excluded}
}

// withoutEverything lets a filter carry the score of a part that matches every document.
func withoutEverything(required []node) []node {
	all := slices.IndexFunc(required, func(n node) bool {
		_, ok := bare(n).(*everything)
		return ok
	})
	if all < 0 || len(required) == 1 {
		return required
	}
	score := required[all].(*constant).value
	if score == 0 {
		return withoutEverything(slices.Delete(required, all, all+1))
	}
	if filter := slices.IndexFunc(required, isFilter); filter >= 0 {
		required[filter] = &constant{bare(required[filter]), score}
		return withoutEverything(slices.Delete(required, all, all+1))
	}
	return required
}

func (All) compile(c *compiler, s scope) (node, error) { return c.leafNode(new(everything), s) }

func (None) compile(c *compiler, s scope) (node, error) { return c.leafNode(nothing{}, s) }

func (q InIndex) compile(c *compiler, s scope) (node, error) {
	if slices.Contains(q.Names, c.name) {
		return All{}.compile(c, s)
	}
	return None{}.compile(c, s)
}

func (q Boost) compile(c *compiler, s scope) (node, error) {
	if err := checkBoost(q.Factor); err != nil {
		return nil, err
	}
	return c.compile(q.Query, s.boosted(q.Factor))
}

func (q ConstantScore) compile(c *compiler, s scope) (node, error) {
	if err := checkBoost(q.Score); err != nil {
		return nil, err
	}
	n, err := c.compile(q.Query, s.filtering())
	if n == nil || err != nil {
		return nil, err
	}
	return &constant{bare(n), rounded(s.boosted(q.Score).boost)}, nil
}

func (q DisMax) compile(c *compiler, s scope) (node, error) {
	if err := checkTie(q.Tie); err != nil {
		return nil, err
	}
	if len(q.Queries) == 0 {
		return None{}.compile(c, s)
	}
	parts, err := c.compileAll(q.Queries, s)
	return c.anyOf(parts, q.Tie), err
}

func (q Bool) compile(c *compiler, s scope) (node, error) {
	if len(q.Must)+len(q.Should)+len(q.Filter)+len(q.MustNot) == 0 {
		return All{}.compile(c, s)
	}
	var must, should, filters, mustNot []node
	for _, group := range [...]struct {
		nodes   *[]node
		queries []Query
		scope   scope
	}{{&must, q.Must, s}, {&should, q.Should, s}, {&filters, q.Filter, s.filtering()}, {&mustNot, q.MustNot, s.filtering()}} {
		var err error
		if *group.nodes, err = c.compileAll(group.queries, group.scope); err != nil {
			return nil, err
		}
	}
	for _, filter := range filters {
		must = append(must, asFilter(filter))
	}

	least := q.MinShould.Of(len(should))
	optional := c.atLeast(should, least, 1)
	switch {
	case least > len(should) && len(q.Should) == len(should):
		return noMatch(), nil
	case optional != nil && (least > 0 || len(must) == 0):
		must, optional = append(must, optional), nil
	case len(must) == 0 && len(mustNot) == 0:
		return nil, nil
	case len(must) == 0:
		must = []node{&constant{new(everything), rounded(s.boost)}}
	case !s.scoring:
		optional = nil
	}
	return c.allOf(must, optional, c.anyOf(mustNot, 1)), nil
}
