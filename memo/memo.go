// Package memo is coplan's input: every way to compute every query.
//
// A [Group] holds the candidates that give one result. A [Candidate] is one way
// to compute it, from other groups. A [Query] names the groups it wants, how
// often, and within what latency and error. Build a memo as a struct literal or
// with a [Builder], or read one with [ReadFile]. docs/formats.md says exactly
// what each field means.
package memo

import "encoding/json"

// Format is the value of a memo file's "format" key.
const Format = "coplan-memo/1"

// DefaultHorizonS is the horizon of a memo that gives none.
const DefaultHorizonS = 3600

// DefaultCPUOpsPerCoreSecond is the speed of a core in a memo that gives none.
const DefaultCPUOpsPerCoreSecond = 1e9

// The resources that every plan uses. Each may be limited, or be the objective.
const (
	MemoryBytes = "memory_bytes"
	DiskBytes   = "disk_bytes"
	Cores       = "cores"
)

// The objectives that are not resources, and so cannot be limited.
const (
	WorstLatency = "worst_latency"
	MeanLatency  = "mean_latency"
)

// Memo is a set of queries and all the ways to compute them.
type Memo struct {
	// CostModel is 1 (or 0) for usage over time, 2 for provisioned capacity, or
	// 3 for a fixed cluster.
	CostModel int `json:"cost_model,omitempty" read:"nonzero"`
	// HorizonS spreads queries that run a number of times; 0 means DefaultHorizonS.
	HorizonS float64  `json:"horizon_s,omitempty" read:"nonzero"`
	Prices   Prices   `json:"prices,omitzero"`
	Sources  []Source `json:"sources,omitempty"`
	Groups   []Group  `json:"groups"`
	Queries  []Query  `json:"queries"`

	// Limits is the most of each resource that a plan may use. 0 is a limit; a
	// name left out has none.
	Limits map[string]float64 `json:"limits,omitempty"`
	// CPUOpsPerCoreSecond turns work into [Cores]; 0 means DefaultCPUOpsPerCoreSecond.
	CPUOpsPerCoreSecond float64 `json:"cpu_ops_per_core_second,omitempty" read:"nonzero"`
	// Objective is what cost model 3 minimizes first: [WorstLatency] (or "" for
	// the same), [MeanLatency] or a resource.
	Objective string `json:"objective,omitempty" read:"nonzero"`
	// Deployed lists the KeepAlways candidates whose state is already built.
	// Any other id is ignored.
	Deployed []string `json:"deployed,omitempty"`
	// Constraints hold in every legal plan.
	Constraints []Constraint `json:"constraints,omitempty"`
	// ErrorBudget says how the approximate nodes of a query share its accuracy target.
	ErrorBudget ErrorBudget `json:"error_budget,omitempty" read:"nonzero"`

	Label string          `json:"label,omitempty"`
	Meta  json.RawMessage `json:"meta,omitempty"`
}

// ErrorBudget is a rule for accuracy. The zero value is EqualShares.
type ErrorBudget string

// The rules for accuracy.
const (
	// EqualShares holds each of a query's n approximate nodes to an nth of its target.
	EqualShares ErrorBudget = "equal_shares"
	// Sum holds the sum of their errors to the target.
	Sum ErrorBudget = "sum"
)

// Prices turn usage into cost.
type Prices struct {
	CPUOp            float64 `json:"cpu_op,omitempty"`
	ScannedByte      float64 `json:"scanned_byte,omitempty"`
	MemoryByteSecond float64 `json:"memory_byte_second,omitempty"`
	DiskByteSecond   float64 `json:"disk_byte_second,omitempty"`
	// Request is reported beside a plan's cost and never steers the choice.
	Request float64 `json:"request,omitempty"`
	// The provisioned prices are for cost model 2.
	ProvisionedMemoryByteSecond float64 `json:"provisioned_memory_byte_second,omitempty"`
	ProvisionedCoreSecond       float64 `json:"provisioned_core_second,omitempty"`
}

// Storage is where a source keeps raw data. The zero value is Memory.
type Storage string

// The kinds of storage.
const (
	Memory Storage = "memory"
	Disk   Storage = "disk"
)

// Source is raw data, retained as far back as the widest scan of it reaches.
type Source struct {
	ID             string  `json:"id" read:"required"`
	BytesPerSecond float64 `json:"bytes_per_second,omitempty"`
	Storage        Storage `json:"storage,omitempty" read:"nonzero"`
}

// Group is the candidates that give one result.
type Group struct {
	ID         string      `json:"id" read:"required"`
	Candidates []Candidate `json:"candidates"`
	// Facts are words proven of the result, such as "non_negative".
	Facts []string `json:"facts,omitempty"`

	Label string          `json:"label,omitempty"`
	Meta  json.RawMessage `json:"meta,omitempty"`
}

// Timing is when a candidate runs. The zero value is AtQuery.
type Timing string

// The timings. One execution at ingestion time is one second of arriving data.
const (
	AtQuery     Timing = "query"
	AtIngestion Timing = "ingestion"
)

// Keep is how long a candidate's result lives. The zero value is KeepNone.
type Keep string

// The lifetimes. KeepEvaluation is for query time only.
const (
	KeepNone       Keep = "none"
	KeepEvaluation Keep = "evaluation"
	KeepAlways     Keep = "always"
)

// Candidate is one way to compute a group's result.
type Candidate struct {
	ID     string  `json:"id" read:"required"`
	Timing Timing  `json:"timing,omitempty" read:"nonzero"`
	Keep   Keep    `json:"keep,omitempty" read:"nonzero"`
	Inputs []Input `json:"inputs,omitempty"`
	Usage  Usage   `json:"usage,omitzero"`
	// Refresh and CompactionMS are for views only. A view without Refresh is
	// unbounded and refreshes in a run of its own.
	Refresh      *Refresh `json:"refresh,omitempty"`
	CompactionMS float64  `json:"compaction_ms,omitempty"`
	Scan         *Scan    `json:"scan,omitempty"`
	Panes        *Panes   `json:"panes,omitempty"`
	// Error makes the candidate approximate.
	Error   *Error  `json:"error,omitempty"`
	Readers Readers `json:"readers,omitzero"`

	Label string          `json:"label,omitempty"`
	Meta  json.RawMessage `json:"meta,omitempty"`
}

// Shareable reports whether the result is kept, so that it runs once for all
// its readers.
func (c *Candidate) Shareable() bool { return c.Keep == KeepEvaluation || c.Keep == KeepAlways }

// View reports whether the candidate is shareable and runs at ingestion time.
func (c *Candidate) View() bool { return c.Timing == AtIngestion && c.Shareable() }

// Stateless reports whether the candidate runs at ingestion time and keeps nothing.
func (c *Candidate) Stateless() bool { return c.Timing == AtIngestion && !c.Shareable() }

func (c *Candidate) windowed() bool { return c.Scan != nil || c.Panes != nil }

// MayRead reports whether timing lets c read producer. A nil c is a query's output.
func (c *Candidate) MayRead(producer *Candidate) bool {
	switch {
	case c == nil || c.Timing != AtIngestion:
		return !producer.Stateless()
	case c.Shareable():
		return producer.Timing == AtIngestion
	}
	return producer.Stateless()
}

// Input is what a candidate or a query reads.
type Input struct {
	Group string `json:"group" read:"required"`
	// From lists the candidates that may serve the input. Nil means all that
	// timing allows; empty but not nil means none.
	From []string `json:"from,omitzero"`
	// Window is required if a scan or a pane chain may serve the input.
	Window *Window `json:"window,omitempty"`
	// Unbounded lists the error kinds that have no bound once they pass here.
	Unbounded []string `json:"unbounded,omitempty"`
	// Needs lists the facts that must be proven of Group.
	Needs []string `json:"needs,omitempty"`
}

// Only returns the input with none but the named candidates allowed to serve it.
// With an empty list nothing may, so its reader is unusable.
func (in Input) Only(candidates ...string) Input {
	in.From = append([]string{}, candidates...)
	return in
}

// Window is the data from OffsetMS to OffsetMS + WidthMS before now.
type Window struct {
	OffsetMS int64 `json:"offset_ms,omitempty"`
	WidthMS  int64 `json:"width_ms" read:"required"`
}

// FarMS is the window's older end.
func (w Window) FarMS() int64 { return w.OffsetMS + w.WidthMS }

// Usage is what one execution takes.
type Usage struct {
	CPUOps       float64 `json:"cpu_ops,omitempty"`
	ScannedBytes float64 `json:"scanned_bytes,omitempty"`
	LatencyMS    float64 `json:"latency_ms,omitempty"`
	WorkingBytes float64 `json:"working_bytes,omitempty"`
	Requests     float64 `json:"requests,omitempty"`
	// StateBytes is for shareable candidates only.
	StateBytes float64 `json:"state_bytes,omitempty"`
	// DiskBytes is for KeepAlways only.
	DiskBytes float64 `json:"disk_bytes,omitempty"`
	// BuildCPUOps is the work to build the state once. It is for KeepAlways only.
	BuildCPUOps float64   `json:"build_cpu_ops,omitempty"`
	Resources   Resources `json:"resources,omitempty"`
}

// Resources is how much a node takes of the memo's own resources, such as
// "views" or "series", by name. The amounts do not depend on the node's rate.
type Resources map[string]float64

// Refresh is the window in which a view is refreshed. Views with equal widths
// and phases (modulo the width) are refreshed in one run.
type Refresh struct {
	WidthMS int64 `json:"width_ms" read:"required"`
	PhaseMS int64 `json:"phase_ms,omitempty"`
}

// Scan is usage per second of the window that a scan of raw data covers.
type Scan struct {
	Source           string  `json:"source" read:"required"`
	CPUOpsPerS       float64 `json:"cpu_ops_per_s,omitempty"`
	ScannedBytesPerS float64 `json:"scanned_bytes_per_s,omitempty"`
	LatencyMSPerS    float64 `json:"latency_ms_per_s,omitempty"`
}

// Panes makes a candidate a chain that keeps as many panes as its readers need.
type Panes struct {
	WidthMS      int64   `json:"width_ms" read:"required"`
	BytesPerPane float64 `json:"bytes_per_pane,omitempty"`
}

// Relative is the one error kind that composes by multiplication.
const Relative = "relative"

// Error is an approximate candidate's guarantee.
type Error struct {
	Kind               string  `json:"kind" read:"required"`
	Bound              float64 `json:"bound,omitempty"`
	FailureProbability float64 `json:"failure_probability,omitempty"`
}

// Readers constrains who may depend on a candidate.
type Readers struct {
	// MinimumQueries and HighestShared are for shareable candidates only.
	MinimumQueries int  `json:"minimum_queries,omitempty"`
	HighestShared  bool `json:"highest_shared,omitempty"`
	// AllowedOutputs is nil to allow every output; empty but not nil allows none.
	AllowedOutputs      []string    `json:"allowed_outputs,omitzero"`
	IncompatibleOutputs [][2]string `json:"incompatible_outputs,omitempty"`
}

// Query is a recurring demand for the results of some groups.
type Query struct {
	ID       string   `json:"id" read:"required"`
	Schedule Schedule `json:"schedule" read:"required"`
	// MaxLatencyMS is nil for no limit.
	MaxLatencyMS *float64 `json:"max_latency_ms,omitempty"`
	// Accuracy is nil for an exact query.
	Accuracy *Accuracy `json:"accuracy,omitempty"`
	Outputs  []Output  `json:"outputs" read:"required"`

	Label string          `json:"label,omitempty"`
	Meta  json.RawMessage `json:"meta,omitempty"`
}

// Output is an input with an id, read by a query.
type Output struct {
	ID string `json:"id" read:"required"`
	Input
}

// Accuracy is the error that a query accepts.
type Accuracy struct {
	MaxError           float64 `json:"max_error,omitempty"`
	FailureProbability float64 `json:"failure_probability,omitempty"`
}

// Schedule says how often a query runs. Exactly one of EveryMS, PerSecond and
// Times is set.
type Schedule struct {
	EveryMS int64 `json:"every_ms,omitempty" read:"nonzero"`
	PhaseMS int64 `json:"phase_ms,omitempty"`
	// StepMS and SpanMS make each run a range query.
	StepMS int64 `json:"step_ms,omitempty" read:"nonzero"`
	SpanMS int64 `json:"span_ms,omitempty"`

	PerSecond *float64 `json:"per_second,omitempty"`
	// Times is the number of runs within the memo's horizon.
	Times *float64 `json:"times,omitempty"`
}
