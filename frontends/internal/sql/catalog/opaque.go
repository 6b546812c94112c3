package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// obscure makes tables and those below them opaque, because of a statement.
func obscure(s *syntax.Statement, cause string, tables ...*Table) {
	why := s.Errorf(0, "%s", cause).Error()
	for _, member := range (&Table{Children: tables}).Family() {
		member.Opaque = why
	}
}

// unreadable notes a statement that cannot be read, and reports whether it has a subject.
func (c *Catalog) unreadable(s *syntax.Statement) bool {
	err := s.Err
	if err == nil {
		err = s.Errorf(0, "it has the psql variable %s", s.Spliced())
	}
	kind, parts := s.Subject()
	name := RelationName(parts)
	t := c.lookup(name)
	creates := s.Tokens[0].Kind == pg.Token_CREATE && (kind == pg.Token_TABLE || kind == pg.Token_VIEW)
	switch {
	case parts != nil && kind == pg.Token_FUNCTION:
		c.Functions[name.Relname] = false
		t = nil
	case parts != nil && creates && c.created(name) == nil:
		t = c.Create(name)
	}
	if t == nil {
		c.Notes = append(c.Notes, fmt.Sprintf("%v; the statement is passed over", err))
		return false
	}
	for _, member := range t.Family() {
		member.Opaque = err.Error()
	}
	c.Notes = append(c.Notes, fmt.Sprintf("%v; queries that read %s run as written", err, t.FullName()))
	return true
}

// obscureWith makes opaque the tables that have such a column.
func (c *Catalog) obscureWith(s *syntax.Statement, cause string, such func(*Column) bool) {
	obscure(s, cause, lists.Keep(c.Tables, func(t *Table) bool { return slices.ContainsFunc(t.Columns, such) })...)
}

const cascades = "CASCADE may drop a column"

func isGenerated(col *Column) bool { return col.generated }

// cascade makes opaque the tables that may lose a column with what a statement drops.
func (c *Catalog) cascade(s *syntax.Statement, drop *pg.DropStmt) {
	if drop.Behavior != pg.DropBehavior_DROP_CASCADE {
		return
	}
	switch drop.RemoveType {
	case pg.ObjectType_OBJECT_TYPE, pg.ObjectType_OBJECT_DOMAIN:
		for _, o := range drop.Objects {
			name := syntax.Last(o.GetTypeName().GetNames())
			c.obscureWith(s, cascades, func(col *Column) bool { return strings.Contains(col.Type, name) })
		}
	case pg.ObjectType_OBJECT_FUNCTION:
		c.obscureWith(s, cascades, isGenerated)
	case pg.ObjectType_OBJECT_EXTENSION, pg.ObjectType_OBJECT_COLLATION:
		obscure(s, cascades, c.Tables...)
	}
}

var (
	// changedInCode finds what code may create or alter. A name that it computes ends in a quote, or has the % of format().
	changedInCode = regexp.MustCompile(
		`(?i)\b(create|alter)\s[\w\s]*?\b(?:table|view|type)\s+(?:(?:if|not|exists|only)\s+)*(?:"[^"]+"|[\pL\w.%'])+`)
	calledInCode = regexp.MustCompile(`([\pL\w]+)"?\s*\(`)
)

// reached is code with that of the routines that it may call, other than those seen.
func (c *Catalog) reached(code string, seen map[string]bool) string {
	all := code
	for _, call := range calledInCode.FindAllStringSubmatch(code, -1) {
		if name := strings.ToLower(call[1]); !seen[name] {
			seen[name] = true
			all += ";" + c.reached(c.Routines[name], seen)
		}
	}
	return all
}

// execute makes opaque the tables that a DO block or a call may change.
func (c *Catalog) execute(s *syntax.Statement) {
	const cause = "a DO block or a routine may change it"
	for _, found := range changedInCode.FindAllStringSubmatch(c.reached(s.Text, map[string]bool{}), -1) {
		f, err := syntax.Parse("", found[0])
		if err != nil || strings.ContainsAny(found[0], "%'") {
			if strings.EqualFold(found[1], "alter") {
				obscure(s, cause, c.Tables...)
			}
			continue
		}
		kind, parts := f.Statements[0].Subject()
		name := RelationName(parts)
		if kind != pg.Token_TYPE_P || c.lookup(name) != nil {
			c.obscureName(s, name, cause)
		}
	}
}

// obscureName makes opaque whatever a name may mean, or comes to mean.
func (c *Catalog) obscureName(s *syntax.Statement, name *pg.RangeVar, cause string) {
	tables := c.Namesakes(name.Schemaname, name.Relname)
	if len(tables) == 0 {
		tables = append(tables, c.Create(name))
	}
	obscure(s, cause, tables...)
}
