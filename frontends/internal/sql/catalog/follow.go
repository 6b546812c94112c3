package catalog

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// These statements and commands define nothing, other than through the routines that they call.
const keepsSchema = `select with values table ( insert update delete merge truncate copy explain do call
	analyze analyse vacuum reindex cluster refresh checkpoint grant revoke comment set reset show
	begin start savepoint release commit end lock listen notify prepare execute deallocate declare fetch close ` + LocalCommands

// LocalCommands are the commands of psql that run no SQL of the user's but COPY, and do not look at the last query.
const LocalCommands = `\copy \if \elif \else \endif \set \echo \qecho \warn \o \out \cd \setenv \getenv \prompt \encoding
	\restrict \unrestrict \conninfo \d \d+ \dt \dt+ \di \dv \dn \df \l \q \quit`

// Follow applies a statement of a batch, which may be skipped or fail unless it is sure,
// and may set search_path or define anything if it runs code.
// Queries that are bound already refer to the catalog's columns, so it alters
// none, and makes their table opaque instead. It reports whether the catalog
// still has every table and column.
func (c *Catalog) Follow(s *syntax.Statement, sure, runsCode bool) (complete bool) {
	const cause = "the batch may change it"
	sure = sure && s.Tree != nil && s.Psql == nil && s.Spliced() == ""
	set, rename := s.Tree.GetVariableSetStmt(), s.Tree.GetRenameStmt()
	switch {
	case set.GetName() == "standard_conforming_strings" || s.Tokens != nil && s.Psql != nil && !s.Psql[0].Is(`\g \gx \gset \.`):
	case s.StartsWith(keepsSchema):
		if runsCode {
			c.execute(s)
		}
		if runsCode || set.GetKind() == pg.VariableSetKind_VAR_RESET_ALL || changesPath[set.GetName()] {
			c.Path = nil
		}
		if into := s.Tree.GetSelectStmt().GetIntoClause(); into != nil {
			c.obscureName(s, into.Rel, "SELECT INTO makes it")
		}
		return !runsCode
	case !sure:
	case s.Tree.GetAlterTableStmt() != nil:
		c.obscureName(s, s.Tree.GetAlterTableStmt().Relation, cause)
		return true
	case rename.GetRelation() != nil:
		c.obscureName(s, rename.Relation, cause)
		c.obscureName(s, &pg.RangeVar{Relname: rename.Newname}, cause)
		return false
	case s.StartsWith("create drop") && c.define(s) == nil:
		_, parts := s.Subject()
		name := RelationName(parts)
		if max(s.Tree.GetCreateStmt().GetOncommit(), s.Tree.GetCreateTableAsStmt().GetInto().GetOnCommit()) == pg.OnCommitAction_ONCOMMIT_DROP {
			c.obscureName(s, name, "a commit drops it")
		}
		if t := c.Unplaced(name.Relname); t != nil {
			for _, other := range c.Namesakes("", t.Name) {
				if other != t && other.Schema != Temporary {
					obscure(s, "search_path decides whether a new table takes its place", other)
				}
			}
		}
		return s.Tree.GetCreateExtensionStmt() == nil
	}
	obscure(s, cause, c.Tables...)
	for name := range c.Functions { // It may make one volatile.
		c.Functions[name] = false
	}
	c.Path = nil
	return false
}

// changesPath has the settings that decide which schemas are searched.
var changesPath = map[string]bool{"search_path": true, "role": true, "session_authorization": true}
