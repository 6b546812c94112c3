package formulation

import (
	"strconv"
	"strings"

	"github.com/coplan/coplan/internal/dag"
)

// Name returns kind[key,...], or kind alone if the model has no names.
func (m *Model) Name(kind string, keys ...string) string {
	if !m.opts.Names {
		return kind
	}
	return kind + "[" + strings.Join(keys, ",") + "]"
}

// RunName names something about a run and, unless q is nil, a query.
func (m *Model) RunName(kind string, r *Run, q *Query) string {
	return m.placeName(kind, q, r.Context, r.ID)
}

func (m *Model) placeName(kind string, q *Query, k dag.Context, id string) string {
	if !m.opts.Names {
		return kind
	}
	var keys []string
	if q != nil && k != dag.InQuery.Of(q.ID) {
		keys = append(keys, m.Memo.Queries[q.ID].ID)
	}
	switch k.Kind() {
	case dag.InQuery:
		keys = append(keys, m.Memo.Queries[k.ID()].ID)
	case dag.InPipeline:
		keys = append(keys, "refresh"+strconv.Itoa(int(k.ID())))
	case dag.InShared:
		if owner := m.Memo.Cands[k.ID()].ID; owner != id {
			keys = append(keys, owner)
		}
	}
	return m.Name(kind, append(keys, id)...)
}

func (m *Model) slotName(kind string, q *Query, s dag.Slot) string {
	return m.placeName(kind, q, s.Context, m.Memo.Groups[s.Group].ID)
}

func (m *Model) queryName(kind string, q *Query) string { return m.Name(kind, m.Memo.Queries[q.ID].ID) }
