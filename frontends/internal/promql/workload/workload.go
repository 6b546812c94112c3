// Package workload reads the PromQL queries that people already have, with
// their schedules and accuracy targets, and what is known about their data.
package workload

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/document"
)

// Workload is everything read from a set of files.
type Workload struct {
	Files   []File
	Queries []*Query
	// Mentions are the other texts that may bear on a rewrite.
	Mentions []Mention
	Facts    Facts
	// Invalid are the expressions left out under Options.SkipInvalid.
	Invalid []error
	// Notes say what else was left out.
	Notes []string
	// Assumptions say what was guessed.
	Assumptions []string
}

// Skipped says all that was left out, invalid expressions first.
func (w *Workload) Skipped() []string {
	var notes []string
	for _, err := range w.Invalid {
		notes = append(notes, "skipped "+err.Error())
	}
	return append(notes, w.Notes...)
}

// File is an input that held something to plan.
type File struct {
	Path string
	// Text is the content as plain UTF-8.
	Text []byte
	// Rules is set for a rule file, even if none of its rules is valid.
	Rules bool
}

// Kind is what a query is for.
type Kind string

// The kinds of query.
const (
	Recording Kind = "record"
	Alerting  Kind = "alert"
	Panel     Kind = "panel"
	Plain     Kind = "query"
)

// Query is one expression and the demand for it.
type Query struct {
	// ID is unique in the workload: Name, with "#2" and so on where names repeat.
	ID     string
	Name   string
	Kind   Kind
	Origin Origin
	// Text is the expression as written. Expr is parsed from it, after a
	// dashboard's variables are filled in. Nobody may modify Expr.
	Text string
	Expr parser.Expr

	Schedule Schedule
	// Accuracy is nil for an exact query.
	Accuracy *Accuracy
	// MaxLatencyMS is nil for no limit.
	MaxLatencyMS *float64
	// AdHoc is set if the query is not known ahead, so no state can be kept for it.
	AdHoc bool
	// Passing is set for a logged query that someone ran for a moment, and that is not expected again.
	Passing bool

	// Target is set for a panel's query.
	Target *Target

	// Labels are those that a rule adds, its group's included.
	Labels map[string]string
}

// Title names a query for people: a panel with its dashboard.
func (q *Query) Title() string {
	if q.Kind != Panel {
		return q.Name
	}
	return fmt.Sprintf("panel %q of %s", q.Name, cmp.Or(q.Origin.Group, filepath.Base(q.Origin.File)))
}

// IsRule reports whether the query is a recording or alerting rule.
func (q *Query) IsRule() bool { return q.Kind == Recording || q.Kind == Alerting }

// Target is what a dashboard says of a query beside its text.
type Target struct {
	// Place is that of the expression's string in the file's text, or zero if that is not JSON.
	Place document.Span
	// DataSource is a uid, a name, a $variable, or "default".
	DataSource string
	// Hazard names a setting under which Grafana may do more than run the text, or is "".
	Hazard string
	// MinInterval is the least step that it or its panel asks for, which hints at how often samples come.
	MinInterval time.Duration
	// Expand fills in the variables of a text as for this query.
	Expand func(string) string
}

// Origin is where a query stands. Indexes count from 0, lines from 1.
type Origin struct {
	File string
	// Document counts the file's YAML documents, empty ones too.
	Document int
	// Group is the name of the rule group or dashboard, GroupIndex its place
	// among the document's groups, and Position the query's place in it.
	Group      string
	GroupIndex int
	Position   int
	// Line is that of the expression.
	Line int
	// GroupKey tells the rule group or dashboard from all others. It is made of
	// names, so that it outlasts changes to other groups.
	GroupKey string
}

func (o Origin) String() string { return fmt.Sprintf("%s:%d", o.File, o.Line) }

// Schedule says when a query runs: at an interval if Every is set, else at a
// rate if PerSecond is, else a number of Times within an hour.
type Schedule struct {
	Every time.Duration
	// Clock is "" if the query runs at Phase past each multiple of Every.
	// Otherwise the phase is unknown, and shared by the queries with this Clock.
	Clock string
	Phase time.Duration
	// Step and Span make each run a range query.
	Step, Span time.Duration

	PerSecond float64
	Times     float64
}

// Steps is the number of instants that one run evaluates.
func (s Schedule) Steps() float64 {
	if s.Step == 0 {
		return 1
	}
	return 1 + float64(s.Span/s.Step)
}

// Runs is how many times the query runs each second.
func (s Schedule) Runs() float64 {
	if s.Every > 0 {
		return 1 / s.Every.Seconds()
	}
	return s.PerSecond + s.Times/time.Hour.Seconds()
}

// Evaluations is how many instants are evaluated each second.
func (s Schedule) Evaluations() float64 { return s.Steps() * s.Runs() }

// The kinds of error that a sketch may have.
const (
	// Relative error is a share of the true value.
	Relative = "relative"
	// Rank error is a distance from the quantile asked for.
	Rank = "rank"
	// StreamL1 error is a share of the sum of all weights.
	StreamL1 = "absolute_stream_l1"
)

// ErrorKinds lists every kind of error.
var ErrorKinds = []string{Relative, Rank, StreamL1}

// Accuracy is the error that a query accepts.
type Accuracy struct {
	MaxError           float64
	FailureProbability float64
	// Kinds are the kinds of error accepted.
	Kinds []string
	// Values is how many values of a result FailureProbability must cover at
	// once; 0 means all.
	Values float64
}
