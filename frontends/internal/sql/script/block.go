package script

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// clause is how far a block has got. A step that needs an earlier clause must
// first make the block a subquery.
type clause int

const (
	fromClause clause = iota
	groupClause
	windowClause
	limitClause
)

// block is a SELECT without its select list, which its reader supplies.
type block struct {
	reached clause
	from    string
	// joined is set if from needs parentheses on the right of a join.
	joined bool
	// placed is set if where has a semi-join, which must stay where a pinned plan has it.
	placed               bool
	where, group, having []string
	order                string
	limit                string
	// columns spell the block's columns, on demand, as operands.
	columns map[*rel.Column]func() string
	// windowed lists the columns that are window functions of this block.
	windowed []*rel.Column
}

// namer gives out names that differ from each other.
type namer map[string]bool

// tableNamer avoids the system columns that every table has.
func tableNamer() namer {
	return namer{"ctid": true, "xmin": true, "xmax": true, "cmin": true, "cmax": true, "tableoid": true}
}

var notInName = regexp.MustCompile(`[^a-z0-9_]+`)

// fresh returns a new name like hint, short enough that PostgreSQL keeps all of it.
func (n namer) fresh(hint string) string {
	hint = strings.Trim(notInName.ReplaceAllString(strings.ToLower(hint), "_"), "_")
	if hint = hint[:min(len(hint), 40)]; hint == "" {
		hint = "t"
	}
	name := hint
	for i := 2; n[name]; i++ {
		name = fmt.Sprintf("%s_%d", hint, i)
	}
	n[name] = true
	return syntax.Ident(name)
}

// parenthesized indents a query, which has no line breaks within its words.
func parenthesized(sql string) string { return "(\n" + indented("  "+sql) + "\n)" }

func indented(sql string) string { return strings.ReplaceAll(sql, "\n", "\n  ") }

// text spells the block with a select list.
func (b *block) text(list []string) string {
	if len(list) == 0 {
		list = []string{"1"}
	}
	sql := "SELECT " + indented(strings.Join(list, ", ")) + "\nFROM " + b.from
	for _, c := range []struct {
		word, sep string
		parts     []string
	}{{"WHERE", "\nAND ", b.where}, {"GROUP BY", ", ", b.group}, {"HAVING", "\nAND ", b.having}} {
		if len(c.parts) > 0 {
			sql += "\n" + c.word + " " + indented(strings.Join(c.parts, c.sep))
		}
	}
	if b.order != "" {
		sql += "\nORDER BY " + b.order
	}
	if b.limit != "" {
		sql += "\n" + b.limit
	}
	return sql
}
