package batch

import (
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// change is a point in the batch after which something differs.
type change struct {
	// position is that of the first query to see it.
	position int
	// name is that of the query before.
	name string
}

// history has the last change to each thing that a query may depend on.
type history struct {
	tables map[*catalog.Table]change
	// anyTable is the last change to any table, and everything the last that may have reached all.
	anyTable, everything, variables change
}

// follow sets the State of each query to the last change that it can see.
func follow(queries []*space.Query) {
	h := history{tables: map[*catalog.Table]change{}}
	now := change{}
	for i, q := range queries {
		if slices.ContainsFunc(q.Commands, syntax.Command.SetsVariable) {
			h.variables = now
		}
		q.State = h.seenBy(q).name
		now = change{i + 1, q.Key}
		if q.WritesAny {
			h.everything = now
		}
		for _, t := range q.Writes {
			h.anyTable = now
			for _, member := range t.Family() {
				h.tables[member] = now
			}
		}
	}
}

func (h *history) seenBy(q *space.Query) change {
	seen := []change{h.everything}
	if q.ReadsAny {
		seen = append(seen, h.anyTable)
	}
	if q.HasVariables {
		seen = append(seen, h.variables)
	}
	for _, t := range q.Tables {
		for _, member := range t.Family() {
			seen = append(seen, h.tables[member])
		}
	}
	return slices.MaxFunc(seen, func(a, b change) int { return a.position - b.position })
}
