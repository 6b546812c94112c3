// Package page writes a plan as one self-contained web page.
package page

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/report"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// SecondsPerMonth is the 730 hours by which clouds bill.
const SecondsPerMonth = 730 * 3600

// Options add what the memo does not say.
type Options struct {
	// Title defaults to the memo's label.
	Title string
	// Dollars shows costs as dollars a month, not as plain numbers a second.
	Dollars bool
	// AsWritten, if not 0, is the cost per second of the queries as they stand.
	AsWritten float64
	// Table, if it has rows, opens the page. The first row is the heading.
	Table [][]string
	// Notes are listed under the costs, before the selection's warnings.
	Notes []string
}

// WriteFile is [Write] to a file, which is replaced whole or not at all.
func WriteFile(path string, m *memo.Memo, s *report.Selection, opts Options) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, m, s, opts) })
}

// Write writes the page. A node shows its group's label over its candidate's,
// or their ids where they have none.
func Write(w io.Writer, m *memo.Memo, s *report.Selection, opts Options) error {
	return template.Must(template.New("page").Parse(markup)).Execute(w, struct {
		Title, Policy string
		Table         [][]string
		Constraints   []report.ConstraintValue
		Style         template.CSS
		Script        template.JS
		Data          data
	}{
		Title: cmp.Or(opts.Title, m.Label, "Plan"),
		Table: opts.Table, Constraints: s.Constraints,
		Policy: fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'", hash(style), hash(script)),
		Style:  template.CSS(style), Script: template.JS(script), Data: newData(m, s, opts),
	})
}

// hash lets the page run its own style and script and nothing else. Browsers
// hash line ends as LF.
func hash(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// data is what the script draws. Costs are per second, times Scale.
type data struct {
	Dollars bool
	Scale   float64
	Status  string
	Cost    float64
	// Objective is "" but under cost model 3.
	Objective string
	Compare   []report.Term
	Terms     []report.Term
	Resources []report.Resource
	Changes   []report.ChangeList
	Notes     []string
	Queries   []query
	Contexts  []context
	Nodes     []node
}

type query struct {
	ID, Label, Facts string
	Cost, Alone      float64
	Context          int
	Roots            []int
}

type context struct {
	Kind  string
	Title string
}

type node struct {
	ID, What, How string
	Cost          float64
	Approximate   bool
	Context       int
	Queries       int
	Inputs        []int
}

func newData(m *memo.Memo, s *report.Selection, opts Options) data {
	d := data{
		Dollars: opts.Dollars, Scale: 1, Status: Status(s), Cost: s.Cost, Notes: slices.Concat(opts.Notes, s.Warnings),
		Compare: []report.Term{
			{Name: "as written", Cost: opts.AsWritten}, {Name: "each query alone", Cost: s.AloneCost}, {Name: "this plan", Cost: s.Cost},
		},
		Terms: report.Terms(s.CostByTerm), Resources: report.Resources(s), Changes: report.ChangeLists(s.Changes),
	}
	if o := s.Objective; o != nil {
		d.Objective = o.Name + " " + report.Amount(o.Name, o.Value)
	}
	if opts.Dollars {
		d.Scale = SecondsPerMonth
	}
	contexts := map[plan.Context]int{}
	for i, q := range m.Queries {
		contexts[plan.Context{Kind: plan.InQuery, ID: q.ID}] = i
		d.Contexts = append(d.Contexts, context{"query", q.ID})
		r := s.Queries[i]
		facts := fmt.Sprintf("%s; latency %.3g ms; %s", report.Schedule(q.Schedule), r.LatencyMS, report.Guarantee(r))
		d.Queries = append(d.Queries, query{q.ID, q.Label, facts, r.Cost, r.AloneCost, i, report.Roots(&q, s)})
	}
	d.addNodes(m, s, contexts)
	return d
}

// Status says in a few words what is proven of a plan.
func Status(s *report.Selection) string {
	text := strings.ReplaceAll(string(s.Status), "_", " ")
	bound, better := s.LowerBound, "cheaper"
	if o := s.Objective; o != nil {
		bound, better = o.LowerBound, "better in "+o.Name
	}
	switch {
	case bound == 0 && s.Status != report.Optimal:
		return text + "; no bound is proven"
	case s.Gap() <= 1e-6:
		return text + "; no plan is " + better
	}
	return fmt.Sprintf("%s; no plan is more than %.2g%% %s", text, 100*s.Gap(), better)
}

func (d *data) addNodes(m *memo.Memo, s *report.Selection, contexts map[plan.Context]int) {
	groups, candidates := map[string]*memo.Group{}, map[string]*memo.Candidate{}
	for i := range m.Groups {
		g := &m.Groups[i]
		groups[g.ID] = g
		for j := range g.Candidates {
			candidates[g.Candidates[j].ID] = &g.Candidates[j]
		}
	}
	for i := range s.Nodes {
		n := &s.Nodes[i]
		c := candidates[n.Candidate]
		if _, ok := contexts[n.Context]; !ok {
			contexts[n.Context] = len(d.Contexts)
			d.Contexts = append(d.Contexts, newContext(n, candidates[n.Context.ID]))
		}
		how := cmp.Or(c.Label, c.ID)
		if c.Panes != nil {
			how += fmt.Sprintf(": %d × %s", n.Panes, human.Span(c.Panes.WidthMS))
		} else if n.Window != nil {
			how += " " + human.Span(n.Window.WidthMS)
		}
		d.Nodes = append(d.Nodes, node{
			ID: c.ID, What: cmp.Or(groups[n.Group].Label, n.Group), How: how, Cost: n.Cost, Approximate: c.Error != nil,
			Context: contexts[n.Context], Queries: len(n.Queries), Inputs: n.Inputs,
		})
	}
}

// newContext describes a node's context, which is that of a shareable candidate or a refresh window.
func newContext(n *report.Node, owner *memo.Candidate) context {
	switch {
	case n.Context.Kind == plan.InRefresh && n.RefreshWindow != nil:
		return context{"refresh", "ingestion run, every " + human.Span(n.RefreshWindow.WidthMS)}
	case n.Context.Kind == plan.InRefresh:
		return context{"refresh", "ingestion run"}
	case owner.Timing == memo.AtIngestion:
		return context{"kept", "kept at ingestion"}
	case owner.Keep == memo.KeepAlways:
		return context{"kept", "kept across evaluations"}
	}
	return context{"shared", "materialized at query time"}
}
