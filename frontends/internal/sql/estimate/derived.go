package estimate

import (
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// Derive gives a view, or a table made from a query, the statistics that the
// query suggests, unless it has its own. A view can be searched like its tables.
func (e *Estimator) Derive(t *catalog.Table, s rel.Select) {
	if t.Rows >= 0 {
		return
	}
	t.Rows = e.Rows(s.Rel)
	for i, col := range t.Columns {
		// A view's columns keep their names when its tables gain others.
		if at := slices.Index(s.Names, col.Name); at >= 0 && len(s.Outputs) != len(t.Columns) {
			i = at
		}
		if i >= len(s.Outputs) {
			break
		}
		from := s.Outputs[i]
		if source := from.Base(); source != nil {
			col.Stats = source.Stats
			col.Width = source.Width
		}
		col.Stats.Distinct = e.Distinct(from)
		if t.View != nil && from.Indexed() {
			col.Searchable = true
			t.Indexes = append(t.Indexes, catalog.Index{Columns: []catalog.Sorted{{Column: col}}})
		}
	}
}
