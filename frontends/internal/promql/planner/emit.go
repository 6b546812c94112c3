package planner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
)

// emit writes the memo, with only the reader constraints that exclude someone.
func (b *builder) emit() *Catalog {
	c := &Catalog{Memo: &memo.Memo{Prices: b.costs.Prices, Sources: b.sources}, Ops: map[string]*Op{}, Sizes: b.sizes, b: b}
	for _, q := range b.queries {
		c.Memo.Queries = append(c.Memo.Queries, b.query(q))
	}
	c.Memo.Groups = make([]memo.Group, len(b.groups))
	for i, g := range b.groups {
		out, all := &c.Memo.Groups[i], withTwins(g.candidates)
		*out = memo.Group{ID: g.id, Label: asTyped(g.label), Facts: g.facts, Candidates: make([]memo.Candidate, len(all))}
		for j, x := range all {
			out.Candidates[j], c.Ops[x.ID] = b.candidate(g, x), &x.op
			x.op.Candidate, x.op.Group = &out.Candidates[j], out
		}
	}
	return c
}

func (b *builder) errorsIn(g *group) kinds {
	k, ok := b.errs[g]
	if !ok {
		for _, c := range g.candidates {
			if c.Error != nil {
				k |= errorOf[c.op.State.Family]
			}
			for _, in := range c.inputs {
				k |= b.errorsIn(in.group)
			}
		}
		b.errs[g] = k
	}
	return k
}

func withTwins(candidates []*candidate) []*candidate {
	all := slices.Clone(candidates)
	for _, c := range candidates {
		all = append(all, c.twins...)
	}
	return all
}

func (b *builder) candidate(g *group, c *candidate) memo.Candidate {
	out := c.Candidate
	out.Label = asTyped(out.Label)
	for _, in := range c.inputs {
		next := memo.Input{Group: in.group.id, Window: in.window, Needs: in.needs,
			Unbounded: (in.blocks & b.errorsIn(in.group)).names()}
		if in.from != nil && len(in.from) < len(in.group.candidates) {
			for _, producer := range withTwins(in.from) {
				next.From = append(next.From, producer.ID)
			}
		}
		out.Inputs = append(out.Inputs, next)
	}
	if c.enforced && len(c.only) < len(g.users) {
		out.Readers.AllowedOutputs = []string{}
		for _, q := range c.only {
			out.Readers.AllowedOutputs = append(out.Readers.AllowedOutputs, b.queries[q].output())
		}
	}
	return out
}

func (b *builder) query(q *query) memo.Query {
	out := memo.Query{
		ID: q.ID, Label: strings.Join(strings.Fields(q.Text), " "),
		Schedule: q.schedule, MaxLatencyMS: q.MaxLatencyMS, Accuracy: q.target(),
		Outputs: []memo.Output{{ID: q.output(), Input: memo.Input{Group: q.root.id}}},
	}
	if q.Accuracy != nil {
		out.Outputs[0].Unbounded = (b.errorsIn(q.root.group) &^ q.accepted()).names()
	}
	out.Meta, _ = json.Marshal(struct { // strings and numbers cannot fail
		File     string `json:"file"`
		Line     int    `json:"line"`
		Document int    `json:"document"`
		Group    string `json:"group,omitempty"`
		Position int    `json:"position"`
	}{q.Origin.File, q.Origin.Line, q.Origin.Document, q.Origin.Group, q.Origin.Position})
	return out
}

// asTyped shows a dashboard variable that has no value as it was written.
func asTyped(label string) string { return strings.ReplaceAll(label, workload.Placeholder, "$") }

func (q *query) target() *memo.Accuracy {
	if q.Accuracy == nil {
		return nil
	}
	return &memo.Accuracy{MaxError: q.Accuracy.MaxError, FailureProbability: q.Accuracy.FailureProbability}
}

// batchSuffix tells the candidates of different schedules apart.
func (q *query) batchSuffix() string {
	s := q.Schedule
	text := fmt.Sprint(s.Clock, " ", s.Every, s.Phase%max(1, s.Every), s.Step)
	return "-" + digest(text, variantDigits)
}
