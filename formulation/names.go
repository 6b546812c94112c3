package formulation

import (
	"strings"

	"github.com/coplan/coplan/plan"
)

// name returns kind[key,...], or kind alone if the model has no names.
func (m *Model) name(kind string, keys ...string) string {
	if !m.opts.Names {
		return kind
	}
	return kind + "[" + strings.Join(keys, ",") + "]"
}

// placeName names something with an id in a context, for a query unless q is nil.
func (m *Model) placeName(kind string, q *query, k plan.ContextID, id string) string {
	if !m.opts.Names {
		return kind
	}
	var keys []string
	if q != nil && k != plan.QueryContext(q.ID) {
		keys = append(keys, m.index.Queries[q.ID].ID)
	}
	if context := k.Context(m.index); context.Kind != plan.InShared || context.ID != id {
		keys = append(keys, context.ID)
	}
	return m.name(kind, append(keys, id)...)
}

func (m *Model) nodeName(kind string, q *query, n *Node) string {
	return m.placeName(kind, q, n.at.Context, n.Candidate.ID)
}

func (m *Model) slotName(kind string, q *query, at plan.Slot) string {
	return m.placeName(kind, q, at.Context, m.index.Groups[at.Group].ID)
}

func (m *Model) queryName(kind string, q *query) string {
	return m.name(kind, m.index.Queries[q.ID].ID)
}
