package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
)

// Kind is what a candidate does.
type Kind string

// The kinds of operation. A window is open at its older end, as in Prometheus 3.
// States skip staleness markers, and a series or group with no sample has no state.
const (
	// Scan gives the stored samples of Selector, over the union of its readers' windows.
	Scan Kind = "scan"
	// Ingest gives the arriving samples of Selector.
	Ingest Kind = "ingest"
	// Buffer keeps what Ingest gives, and stands for a Scan where raw data is not retained.
	Buffer Kind = "buffer"
	// Evaluate gives the value of Expr. With Args, input i is the value of Args[i],
	// and Expr has no other selector. Without, the inputs are the samples of its selectors.
	Evaluate Kind = "evaluate"
	// Filter gives the series of its input that match Selector.
	Filter Kind = "filter"
	// RollUp is Evaluate with one argument, after a Filter by Selector, which may be empty.
	RollUp Kind = "roll-up"
	// Panes keeps State for each pane (PanePhaseMS + i·PaneMS, PanePhaseMS + (i+1)·PaneMS].
	// It reads an Ingest or, if kept across evaluations, the samples since the last one.
	Panes Kind = "panes"
	// Summarize gives State over Window of its input's samples or, if Window is zero,
	// over the values of its input, an instant vector.
	Summarize Kind = "summarize"
	// Merge gives State over Window, from the panes of its input.
	Merge Kind = "merge"
	// Estimate answers Function, with Param, from the sketches of a Summarize or Merge.
	Estimate Kind = "estimate"
	// Combine merges exact states over Window, in time order, into the groups of
	// State, which may be coarser than its input's, and answers Function from them.
	Combine Kind = "combine"
)

// Op describes a candidate fully enough to run it. Its inputs are the memo's.
type Op struct {
	Kind Kind
	// Candidate and Group are its place in the memo.
	Candidate *memo.Candidate
	Group     *memo.Group
	// Expr is PromQL for the result, where that is a PromQL value. Its nodes are
	// shared and must not be modified: see [Op.Template].
	Expr parser.Expr
	// Args are the nodes of Expr that the inputs give, vectors or scalars.
	Args []parser.Expr
	// Selector is the series read, or for Filter and RollUp the matchers to apply.
	Selector workload.Selector
	// Latest marks a Scan whose readers want only each series' latest sample.
	Latest bool
	// Pinned marks a Scan or Buffer whose reader has an @ modifier or looks ahead.
	// Its window in the memo has the right width, but not the right place.
	Pinned bool

	Window              memo.Window
	PaneMS, PanePhaseMS int64
	State               State
	// Function is the name of a range function, or "quantile" or "topk".
	Function string
	// Param is the quantile, or the k of topk.
	Param float64
}

// Template returns a copy of Expr, fit to hand to an engine, with arg(i) for Args[i].
func (op *Op) Template(arg func(i int) parser.Expr) parser.Expr {
	return canon.Replace(op.Expr, func(node parser.Expr) parser.Expr {
		if i := slices.Index(op.Args, node); i >= 0 {
			return arg(i)
		}
		return nil
	})
}

// Family is a kind of state.
type Family string

// The families. The first five are exact.
const (
	Sum   Family = "sum"
	Count Family = "count"
	// Min and Max pass over NaN unless there is nothing else.
	Min Family = "min"
	Max Family = "max"
	// Counter holds the first and last sample, their number, and what resets took away.
	Counter Family = "counter"
	// KLL and DDSketch give quantiles. As in Prometheus, a quantile that falls
	// between two ranks is interpolated.
	KLL      Family = "kll"
	DDSketch Family = "ddsketch"
	// CountMin has a heap of its heaviest items.
	CountMin Family = "count-min"
)

func (f Family) name() string {
	return cmp.Or(map[Family]string{KLL: "KLL", DDSketch: "DDSketch", Counter: "counter state"}[f], string(f))
}

// State is what is kept of the samples of each series or group. Its labels
// never include the metric name.
type State struct {
	Family Family
	// Grouping is nil for one state per series.
	Grouping *labelset.Set
	// Item is what a count-min ranks within each group; nil means series.
	Item *labelset.Set
	// Counts makes a count-min weigh each sample 1, not by its value.
	Counts bool
	Size
}

// Size holds the parameters of a sketch.
type Size struct {
	// K is for KLL.
	K int
	// Alpha is DDSketch's relative error.
	Alpha float64
	// Width, Depth and Heap are for count-min.
	Width, Depth, Heap int
}

// String names the family and size for people.
func (s State) String() string {
	switch s.Family {
	case KLL:
		return fmt.Sprintf("KLL (k=%d)", s.K)
	case DDSketch:
		return fmt.Sprintf("DDSketch (alpha=%g)", s.Alpha)
	case CountMin:
		return fmt.Sprintf("count-min (%dx%d, heap %d)", s.Width, s.Depth, s.Heap)
	}
	return s.Family.name()
}

// slug is String for ids.
func (s State) slug() string {
	switch s.Family {
	case KLL:
		return fmt.Sprint("kll", s.K)
	case DDSketch:
		return fmt.Sprint("dd", s.Alpha)
	case CountMin:
		return fmt.Sprintf("cm%dx%dh%d", s.Width, s.Depth, s.Heap)
	}
	return string(s.Family)
}
