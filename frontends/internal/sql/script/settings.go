package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/space"
)

// defaultCollapseLimit is how many explicit joins PostgreSQL reorders unless told otherwise.
const defaultCollapseLimit = 8

var settingNames = []string{
	"join_collapse_limit", "from_collapse_limit", "enable_sort", "max_parallel_workers_per_gather",
}

// assembly is a part being put together.
type assembly struct {
	*Part
	settings map[string]int
	// reset has the settings that it has put back to their defaults.
	reset map[string]bool
}

// configure returns the statements that change the settings to those of s, and all others back.
func (a *assembly) configure(s *statement) (changes []Statement) {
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
			changes = append(changes, Statement{SQL: fmt.Sprintf("SET LOCAL %s = %d", name, value)})
		case had && !has:
			a.reset[name] = true
			changes = append(changes, Statement{SQL: fmt.Sprintf("SET LOCAL %s = DEFAULT", name)})
		}
	}
	a.settings = wanted
	return changes
}

// hashesOnly reports whether a plan has a hash aggregate, and nothing that could
// need a sort. PostgreSQL has no statistics for the expressions in a roll-up's
// key, expects far too many groups, and would sort its whole input. A sort that
// enable_sort cannot prevent, in a function too, costs so much that JIT compiles it.
func hashesOnly(plan *space.Step) bool {
	steps := space.StepsOf(plan)
	return slices.ContainsFunc(steps, func(s *space.Step) bool { return s.Kind == space.HashAggregate }) && lists.All(steps, needsNoSort)
}

func needsNoSort(s *space.Step) bool {
	exprs, keys := slices.Concat(s.Filter, s.On), s.On
	if s.Rel != nil {
		exprs, keys = append(exprs, s.Rel.Exprs()...), slices.Concat(keys, rel.DefExprs(s.Rel.Keys))
	}
	unseen := func(x *rel.Expr) bool { return x.Declared || x.Kind == rel.Nested }
	if slices.ContainsFunc(exprs, func(e *rel.Expr) bool { return e.Any(unseen) }) || !lists.All(keys, hashable) {
		return false
	}
	switch s.Kind {
	case space.HashAggregate:
		return lists.All(s.Rel.Defs, func(d rel.Def) bool { return d.Expr.Agg != nil && !d.Expr.Agg.Distinct })
	case space.Scan, space.IndexScan, space.IndexLookup:
		return s.Rel.Table.View == nil
	case space.Filter, space.Compute, space.HashJoin, space.LoopJoin, space.IndexJoin, space.Spool, space.ReadSpool:
		return true
	}
	return false
}

// hashable reports whether PostgreSQL surely can hash a key, or the sides of a join's condition.
func hashable(e *rel.Expr) bool {
	if typ, _, _ := strings.Cut(e.Type, catalog.Collate); e.Kind == rel.Const || rel.IsPlain(typ) && !e.Is("=") {
		return true
	}
	// Of the functions whose type is not known, those that cannot fail give plain types for plain ones.
	return len(e.Args) > 0 && (e.Is("=") || e.Type == "" && e.Total()) && lists.All(e.Args, hashable)
}
