package source

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/mapping"
)

// No value reaches a statement as text: numbers and dates are checked against their form, and all
// else is written in hex.

func textLiteral(text string) string { return "_utf8mb4 x'" + hex.EncodeToString([]byte(text)) + "'" }

func operand(column *mapping.Column) string {
	if column.SQL != "" {
		return "(" + column.SQL + "\n)" // the user's text may end in a comment
	}
	return mapping.Quote(column.Name)
}

// selected is what to select for the column to come in the form of its kind.
func selected(column *mapping.Column) string {
	name := operand(column)
	switch column.Kind() {
	case mapping.KindBit:
		return "CAST(" + name + " AS UNSIGNED)"
	case mapping.KindDecimal:
		return name + " + 0" // without ZEROFILL's padding
	case mapping.KindFloat:
		return name + " + 0e0" // with all of its digits
	case mapping.KindTimestamp:
		return "UNIX_TIMESTAMP(" + name + ")"
	case mapping.KindEnum, mapping.KindSet:
		return "CONVERT(" + name + " USING utf8mb4)"
	default:
		if strings.HasPrefix(column.Name, "*") {
			return "COALESCE(" + name + ")" // by itself, MySQL 5.7 takes it for all columns, though it is quoted
		}
		return name
	}
}

func list[T any](items []T, separator string, spell func(T) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return strings.Join(spelled, separator)
}

// literal spells a value of the column from, to be compared with the column to as a join of the two would.
func literal(value mapping.Value, from, to *mapping.Column) string {
	if !from.CouldHold(value) {
		return "NULL"
	}
	switch from.Kind() {
	case mapping.KindInteger, mapping.KindBit, mapping.KindDecimal:
		return string(value)
	case mapping.KindTimestamp:
		return "FROM_UNIXTIME(" + string(value) + ")"
	case mapping.KindFloat:
		f, _ := strconv.ParseFloat(string(value), from.FloatBits())
		return strconv.FormatFloat(f, 'e', -1, 64)
	case mapping.KindDate, mapping.KindDateTime, mapping.KindPrinted:
		return "'" + string(value) + "'"
	case mapping.KindEnum, mapping.KindSet, mapping.KindJSON:
		return inCollation("CONVERT("+textLiteral(string(value))+" USING "+from.Charset+")", from, from.Collation == to.Collation || outranks(from, to))
	case mapping.KindChars:
		return inCollation("_"+from.Charset+" x'"+hex.EncodeToString(value)+"'", from, outranks(from, to))
	default:
		if to.Kind() != mapping.KindBytes {
			return "CAST(x'" + hex.EncodeToString(value) + "' AS BINARY)"
		}
		return "x'" + hex.EncodeToString(value) + "'"
	}
}

func inCollation(text string, of *mapping.Column, explicit bool) string {
	if explicit {
		return text + " COLLATE " + mapping.Quote(of.Collation)
	}
	return text
}

// outranks reports that a join would compare in a's character set, which holds all of b's.
func outranks(a, b *mapping.Column) bool {
	rank := func(charset string) int {
		switch charset {
		case "":
			return 5
		case "ascii":
			return 0
		case "utf8", "utf8mb3", "ucs2":
			return 2
		case "utf16", "utf16le", "utf32":
			return 3
		case "utf8mb4":
			return 4
		default:
			return 1
		}
	}
	return rank(a.Charset) > rank(b.Charset)
}

// compare spells "column operator value". A TIMESTAMP is compared as an instant, since local times
// repeat, and also loosely as a local time, so that an index can serve.
func compare(column *mapping.Column, operator string, value mapping.Value, from *mapping.Column) string {
	name, spelled := operand(column), literal(value, from, column)
	if column.Kind() != mapping.KindTimestamp || from.Kind() != mapping.KindTimestamp || spelled == "NULL" {
		return name + " " + operator + " " + spelled
	}
	condition := fmt.Sprintf("UNIX_TIMESTAMP(%s) %s %s", name, operator, value)
	if operator[0] != '<' && value[0] != '0' {
		condition += fmt.Sprintf(" AND %s >= %s - INTERVAL 3 HOUR", name, spelled)
	}
	if operator[0] != '>' {
		condition += fmt.Sprintf(" AND %s <= %s + INTERVAL 3 HOUR", name, spelled)
	}
	return "(" + condition + ")"
}

// tuplesPerQuery keeps a condition within what the range optimiser will look at.
func tuplesPerQuery(columns []*mapping.Column) int {
	if len(columns) == 1 && columns[0].Kind() != mapping.KindTimestamp {
		return 4000
	}
	return 2000 / len(columns)
}

// anyOf spells the condition that the columns equal one of the tuples, which hold values of the columns from.
func anyOf(columns, from []*mapping.Column, tuples []mapping.Row) string {
	if len(columns) == 1 && columns[0].Kind() != mapping.KindTimestamp {
		return operand(columns[0]) + " IN (" + list(tuples, ",", func(t mapping.Row) string { return literal(t[0], from[0], columns[0]) }) + ")"
	}
	return "(" + list(tuples, " OR ", func(tuple mapping.Row) string {
		equalities := make([]string, len(columns))
		for i, column := range columns {
			equalities[i] = compare(column, "=", tuple[i], from[i])
		}
		return strings.Join(equalities, " AND ")
	}) + ")"
}

// span spells a range that holds all of the tuples, if they are integers that nearly fill it.
func span(columns []*mapping.Column, tuples []mapping.Row) (string, bool) {
	if len(columns) != 1 || columns[0].Kind() != mapping.KindInteger {
		return "", false
	}
	numbers := make([]int64, len(tuples))
	for i, tuple := range tuples {
		var err error
		if numbers[i], err = strconv.ParseInt(string(tuple[0]), 10, 63); err != nil {
			return "", false
		}
	}
	low, high := slices.Min(numbers), slices.Max(numbers)
	return fmt.Sprintf("%s BETWEEN %d AND %d", operand(columns[0]), low, high), high-low < int64(len(tuples))*9/8
}

// beyond spells a comparison of the columns with a key, as a tuple. The last column takes lastOperator.
func beyond(columns []*mapping.Column, operator, lastOperator string, key mapping.Row) string {
	if len(columns) == 1 {
		return compare(columns[0], lastOperator, key[0], columns[0])
	}
	return fmt.Sprintf("(%s OR %s AND %s)", compare(columns[0], operator, key[0], columns[0]),
		compare(columns[0], "=", key[0], columns[0]), beyond(columns[1:], operator, lastOperator, key[1:]))
}

// filtered adds the node's `where` to a condition.
func filtered(node *mapping.Node, condition string) string {
	if node.Where == "" {
		return condition
	}
	return condition + " AND (" + node.Where + "\n)"
}
