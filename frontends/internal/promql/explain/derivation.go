package explain

import (
	"fmt"
	"strings"

	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/internal/human"
)

// tracer tells how one result is computed. It passes over what runs as written,
// and stops at shared results, which are told once.
type tracer struct {
	*printer
	self int
	// seen holds the nodes queued, and told those spelt out within a line.
	seen, told map[int]bool
	queue      []int
}

// derivation writes a line for each subexpression that is not computed as written.
// If own, the root is a shared result being told.
func (p *printer) derivation(root int, own bool) {
	t := &tracer{printer: p, self: -1, seen: map[int]bool{root: true}, told: map[int]bool{}, queue: []int{root}}
	if own {
		t.self = root
	}
	lines := 0
	for ; len(t.queue) > 0; t.queue = t.queue[1:] {
		id := t.queue[0]
		if t.asWritten(id) && (id != root || t.op(id).Kind != planner.Scan) {
			t.visit(p.Selection.Nodes[id].Inputs...)
			continue
		}
		lines++
		if lines > shownSteps && !p.All {
			p.linef("      …")
			return
		}
		switch {
		case id != root:
			p.linef("      %s: %s", t.label(id), t.steps(id))
		case t.elsewhere(id):
			p.linef("      the whole result: %s", t.steps(id))
		default:
			p.linef("      %s", t.steps(id))
		}
	}
	if lines == 0 && !own {
		p.linef("      as written")
	}
}

func (t *tracer) visit(ids ...int) {
	for _, id := range ids {
		if !t.seen[id] {
			t.seen[id], t.queue = true, append(t.queue, id)
		}
	}
}

func (t *tracer) label(id int) string { return t.short(t.op(id).Group.Label) }

// elsewhere reports whether the node is a result shared with other queries.
func (t *tracer) elsewhere(id int) bool {
	return id != t.self && (t.numbers[id] > 0 || len(t.Selection.Nodes[id].Queries) > 1 && t.op(id).Candidate.Shareable())
}

func (t *tracer) asWritten(id int) bool {
	op := t.op(id)
	if op.Kind == planner.Scan {
		return !t.elsewhere(id) && t.readers[id] == 1
	}
	return !t.elsewhere(id) && op.Kind == planner.Evaluate && op.Candidate.Label == op.Group.Candidates[0].Label
}

// steps is the node's own step, then those that feed it.
func (t *tracer) steps(id int) string {
	n, c := &t.Selection.Nodes[id], t.op(id).Candidate
	text := c.Label
	switch {
	case t.elsewhere(id) && t.numbers[id] > 0:
		return fmt.Sprintf("[%d]", t.numbers[id])
	case t.elsewhere(id):
		return "shared by " + human.Count(len(n.Queries), "query", "queries")
	case c.Scan != nil && t.readers[id] > 1:
		return fmt.Sprintf("one scan of %s for %d readers", span(n.Window), t.readers[id])
	case c.Scan != nil:
		return "scan " + span(n.Window)
	case c.Panes != nil:
		text += fmt.Sprintf(" (%s, %s)", human.Count(int(n.Panes), "pane", "panes"),
			human.Bytes(float64(n.Panes)*c.Panes.BytesPerPane))
	}
	var inputs []string
	for _, in := range n.Inputs {
		switch {
		case t.numbers[in] > 0:
			inputs = append(inputs, t.steps(in))
		case t.op(in).Kind == planner.Ingest:
		case t.op(in).Expr != nil:
			inputs = append(inputs, t.label(in))
			t.visit(in)
		case t.elsewhere(in):
			inputs = append(inputs, t.label(in)+", "+t.steps(in))
		case t.told[in]:
			inputs = append(inputs, "the same "+t.label(in))
		default:
			inputs, t.told[in] = append(inputs, t.steps(in)), true
		}
	}
	if len(inputs) == 0 {
		return text
	}
	return text + " ← " + strings.Join(inputs, ", ")
}
