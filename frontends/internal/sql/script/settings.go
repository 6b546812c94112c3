package script

import (
	"fmt"
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/space"
)

// defaultCollapseLimit is how many explicit joins PostgreSQL reorders unless told otherwise.
const defaultCollapseLimit = 8

var settingNames = []string{
	"join_collapse_limit", "from_collapse_limit", "enable_sort", "max_parallel_workers_per_gather",
}

// assembly is a script being put together.
type assembly struct {
	Script
	// next has the comment and the commands for the next statement.
	next     Statement
	settings map[string]int
}

func (a *assembly) add(s Statement) {
	s.Comment, s.Commands = a.next.Comment, a.next.Commands
	a.Script = append(a.Script, s)
	a.next = Statement{}
}

// configure changes the settings to those of s, and all others back.
func (a *assembly) configure(s *statement) {
	wanted := map[string]int{}
	switch {
	case s.pinned:
		wanted["join_collapse_limit"] = 1
	case len(s.aliases) > defaultCollapseLimit: // It would keep to the order in which the joins are written.
		wanted["join_collapse_limit"] = rel.MaxLeaves
		wanted["from_collapse_limit"] = rel.MaxLeaves
	}
	if s.hashed {
		wanted["enable_sort"] = 0
	}
	if s.workers > 1 {
		wanted["max_parallel_workers_per_gather"] = s.workers - 1
	}
	for _, name := range settingNames {
		old, had := a.settings[name]
		value, has := wanted[name]
		switch {
		case has && (!had || old != value):
			a.add(Statement{SQL: fmt.Sprintf("SET LOCAL %s = %d", name, value)})
		case had && !has:
			a.add(Statement{SQL: fmt.Sprintf("SET LOCAL %s = DEFAULT", name)})
		}
	}
	a.settings = wanted
}

// hashesOnly reports whether a plan has a hash aggregate, and nothing that could
// need a sort. PostgreSQL has no statistics for the expressions in a roll-up's
// key, expects far too many groups, and would sort its whole input.
func hashesOnly(plan *space.Step) bool {
	sorts := func(d rel.Def) bool { return d.Expr.Agg == nil || d.Expr.Agg.Distinct }
	hashes, other := false, false
	plan.Walk(map[*space.Step]bool{}, func(s *space.Step) {
		switch s.Kind {
		case space.HashAggregate:
			hashes = true
			other = other || slices.ContainsFunc(s.Rel.Defs, sorts)
		case space.Scan, space.IndexScan, space.IndexLookup:
			other = other || s.Rel.Table.View != nil
		case space.Filter, space.Compute, space.HashJoin, space.LoopJoin, space.IndexJoin, space.Spool, space.ReadSpool:
		default:
			other = true
		}
	})
	return hashes && !other
}
