package mapping

import (
	"errors"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

var changingFunctions = strings.Fields(`benchmark connection_id curdate current_date current_role current_time
	current_timestamp current_user curtime database found_rows get_lock is_free_lock is_used_lock last_insert_id lastval
	load_file localtime localtimestamp master_pos_wait nextval now rand random_bytes release_all_locks release_lock
	row_count schema session_user setval sleep source_pos_wait sys_guid sysdate system_user user utc_date utc_time
	utc_timestamp uuid uuid_short uuid_v4 uuid_v7 version`)

// IsChangingCall reports that a call of the SQL function gives a value that its row does not decide.
func IsChangingCall(function string, arguments int) bool {
	return hasName(changingFunctions, function) || strings.EqualFold(function, "unix_timestamp") && arguments == 0
}

// expression is what a piece of the user's SQL depends on.
type expression struct {
	columns []string
	// usesZone reports a function that reads the session's time zone.
	usesZone bool
	// changing names the first part whose value can change while the row does not.
	changing string
}

// parseExpression checks that sql is one expression over a row's own columns.
func parseExpression(sql Word) (*expression, error) {
	query, err := parseSelect(sql, "SELECT 1 WHERE ")
	if err != nil {
		return nil, err
	}
	if query.OrderBy != nil {
		return nil, notAlone(sql)
	}
	return inspect(sql, query.Where)
}

// parseOrder checks that sql is the list of an ORDER BY over a row's own columns.
func parseOrder(sql Word) (*expression, error) {
	query, err := parseSelect(sql, "SELECT 1 ORDER BY ")
	if err != nil {
		return nil, err
	}
	return inspect(sql, query.OrderBy)
}

func parseSelect(sql Word, prefix string) (*ast.SelectStmt, error) {
	// The LIMIT keeps out the clauses that could follow it, and a second statement.
	statement, err := ParseSQL(prefix + sql.Text + "\nLIMIT 1")
	if errors.Is(err, errLongNumber) {
		return nil, sql.At.Errorf("in %q, %v", sql.Text, err)
	}
	if err != nil {
		return nil, sql.At.Errorf("%q is not an SQL expression that sluice can read; check its syntax", sql.Text)
	}
	query, ok := statement.(*ast.SelectStmt)
	if !ok || query.GroupBy != nil || query.Having != nil || len(query.WindowSpecs) > 0 {
		return nil, notAlone(sql)
	}
	return query, nil
}

func notAlone(sql Word) error {
	return sql.At.Errorf("%q is more than an expression; remove the clause that follows it", sql.Text)
}

func inspect(sql Word, node ast.Node) (*expression, error) {
	var e expression
	node.Accept(&e)
	if e.changing != "" {
		return nil, sql.At.Errorf("%q uses %s, whose value can change while the row does not, so the index could not "+
			"follow it; use a child for another table, and filter by time in the search", sql.Text, e.changing)
	}
	return &e, nil
}

// Enter implements ast.Visitor.
func (e *expression) Enter(node ast.Node) (ast.Node, bool) {
	switch n := node.(type) {
	case *ast.ColumnName:
		e.columns = append(e.columns, n.Name.O)
	case *ast.SubqueryExpr:
		e.changing = "a subquery"
	case *ast.VariableExpr, ast.ParamMarkerExpr:
		e.changing = "a variable"
	case *ast.AggregateFuncExpr, *ast.WindowFuncExpr:
		e.changing = "an aggregate"
	case *ast.PositionExpr:
		e.changing = "a column's position"
	case *ast.FuncCallExpr:
		name := n.FnName.L
		if n.Schema.L != "" || IsChangingCall(name, len(n.Args)) {
			e.changing = strings.ToUpper(name) + "()"
		}
		e.usesZone = e.usesZone || name == "unix_timestamp" || name == "from_unixtime"
	}
	return node, e.changing != ""
}

// Leave implements ast.Visitor.
func (e *expression) Leave(node ast.Node) (ast.Node, bool) { return node, e.changing == "" }
