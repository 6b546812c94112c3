// Package index numbers a valid memo: ids become positions, and every input
// gets its final list of producers.
package index

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/coplan/coplan/memo"
)

// Memo is a valid memo with its references resolved. It never changes, and is
// safe for concurrent use.
type Memo struct {
	*memo.Memo
	// Cands lists all candidates, group by group.
	Cands []Candidate
	// Inputs lists the distinct inputs of candidates and queries.
	Inputs []Input
	// Outputs lists, for each query, its outputs' positions in Inputs.
	Outputs [][]int32

	candidate  map[string]int32
	firstOut   []int32
	unbounded  []func() map[int32]bool
	firstCand  []int32
	heights    func() []int32
	refreshing int32
}

// Candidate is a candidate with its references resolved.
type Candidate struct {
	*memo.Candidate
	Group int32
	// In holds the position in Memo.Inputs of each input.
	In []int32
	// Source is the position of a scan's source.
	Source int32
	// Pipeline numbers a view's refresh window: equal for views refreshed in one run.
	Pipeline int32

	allowed []int32
	// Clashes are the incompatible outputs, numbered as by Memo.Output.
	Clashes [][2]int32
}

// Allows reports whether an output may depend on the candidate.
func (c *Candidate) Allows(output int32) bool {
	if c.Readers.AllowedOutputs == nil {
		return true
	}
	_, ok := slices.BinarySearch(c.allowed, output)
	return ok
}

// Windowed reports whether the candidate's cost depends on its readers' windows.
func (c *Candidate) Windowed() bool { return c.Scan != nil || c.Panes != nil }

// AtQuery reports whether the candidate runs at query time.
func (c *Candidate) AtQuery() bool { return c.Timing != memo.AtIngestion }

// Input is an input with its producers resolved.
type Input struct {
	Group int32
	// From is sorted.
	From []int32
	// Window is zero where it has no effect.
	Window    memo.Window
	Unbounded []string
}

// Allows reports whether a candidate may serve the input.
func (in *Input) Allows(cand int32) bool {
	_, ok := slices.BinarySearch(in.From, cand)
	return ok
}

// Find returns the position of a candidate.
func (m *Memo) Find(id string) (int32, bool) {
	c, ok := m.candidate[id]
	return c, ok
}

// Output numbers output i of query q among all outputs.
func (m *Memo) Output(q int32, i int) int32 { return m.firstOut[q] + int32(i) }

// Members returns the range of Cands that a group holds.
func (m *Memo) Members(group int32) (first, end int32) {
	return m.firstCand[group], m.firstCand[group+1]
}

// Height is the length of the longest chain of groups from this one down, so
// a reader's is greater than its producers'.
func (m *Memo) Height(group int32) int32 { return m.heights()[group] }

func (m *Memo) findHeights() []int32 {
	heights := make([]int32, len(m.Groups))
	var height func(g int32) int32
	height = func(g int32) int32 {
		if heights[g] == 0 {
			below := int32(0)
			for c, end := m.Members(g); c < end; c++ {
				for _, in := range m.Cands[c].In {
					below = max(below, height(m.Inputs[in].Group))
				}
			}
			heights[g] = below + 1
		}
		return heights[g]
	}
	for g := range int32(len(heights)) {
		height(g)
	}
	return heights
}

// Unbounded reports whether some path of the memo from query q to an
// approximate candidate leaves that candidate's error without a bound.
func (m *Memo) Unbounded(q, cand int32) bool { return m.unbounded[q]()[cand] }

// WithoutReaderRules returns a copy in which no candidate has minimum_queries
// or highest_shared, and with all set, no other reader constraint either.
func (m *Memo) WithoutReaderRules(all bool) *Memo {
	loose := *m
	loose.Cands = slices.Clone(m.Cands)
	for i := range loose.Cands {
		c := &loose.Cands[i]
		own := *c.Candidate
		c.Candidate, own.Readers.MinimumQueries, own.Readers.HighestShared = &own, 0, false
		if all {
			own.Readers, c.Clashes = memo.Readers{}, nil
		}
	}
	return &loose
}

// WithoutLatencyLimits returns a copy in which no query has max_latency_ms.
func (m *Memo) WithoutLatencyLimits() *Memo {
	loose, own := *m, *m.Memo
	loose.Memo, own.Queries = &own, slices.Clone(m.Queries)
	for q := range own.Queries {
		own.Queries[q].MaxLatencyMS = nil
	}
	return &loose
}

// New validates and numbers m. proven says which facts hold of a group; nil
// takes the group's own word.
func New(m *memo.Memo, proven func(g *memo.Group, fact string) bool) (*Memo, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if proven == nil {
		proven = func(g *memo.Group, fact string) bool { return slices.Contains(g.Facts, fact) }
	}
	b := builder{
		Memo: &Memo{Memo: m}, proven: proven, group: map[string]int32{}, output: map[string]int32{},
		source: map[string]int32{}, inputs: map[string]int32{}, pipelines: map[memo.Refresh]int32{},
	}
	b.number()
	for i := range b.Cands {
		b.resolve(&b.Cands[i])
	}
	for q := range m.Queries {
		outputs := make([]int32, len(m.Queries[q].Outputs))
		for i := range outputs {
			outputs[i] = b.input(nil, &m.Queries[q].Outputs[i].Input)
		}
		b.Outputs = append(b.Outputs, outputs)
	}
	b.prepareUnbounded()
	b.heights = sync.OnceValue(b.findHeights)
	if b.err != nil {
		return nil, b.err
	}
	return b.Memo, nil
}

type builder struct {
	*Memo
	proven                        func(*memo.Group, string) bool
	group, output, source, inputs map[string]int32
	pipelines                     map[memo.Refresh]int32
	key                           []byte
	err                           error
}

func (b *builder) number() {
	count := 0
	for g := range b.Groups {
		count += len(b.Groups[g].Candidates)
	}
	b.Cands, b.candidate = make([]Candidate, 0, count), make(map[string]int32, count)
	for g := range b.Groups {
		group := &b.Groups[g]
		b.group[group.ID], b.firstCand = int32(g), append(b.firstCand, int32(len(b.Cands)))
		for i := range group.Candidates {
			b.candidate[group.Candidates[i].ID] = int32(len(b.Cands))
			b.Cands = append(b.Cands, Candidate{Candidate: &group.Candidates[i], Group: int32(g)})
		}
	}
	b.firstCand = append(b.firstCand, int32(count))
	for i, s := range b.Sources {
		b.source[s.ID] = int32(i)
	}
	for _, q := range b.Queries {
		b.firstOut = append(b.firstOut, int32(len(b.output)))
		for _, o := range q.Outputs {
			b.output[o.ID] = int32(len(b.output))
		}
	}
}

func (b *builder) resolve(c *Candidate) {
	for i := range c.Inputs {
		c.In = append(c.In, b.input(c.Candidate, &c.Inputs[i]))
	}
	if c.Scan != nil {
		c.Source = b.source[c.Scan.Source]
	}
	if c.View() {
		c.Pipeline = b.pipeline(c.Refresh)
	}
	c.allowed = make([]int32, len(c.Readers.AllowedOutputs))
	for i, id := range c.Readers.AllowedOutputs {
		c.allowed[i] = b.output[id]
	}
	slices.Sort(c.allowed)
	for _, pair := range c.Readers.IncompatibleOutputs {
		c.Clashes = append(c.Clashes, [2]int32{b.output[pair[0]], b.output[pair[1]]})
	}
}

// RefreshWindow is a view's refresh with the phase reduced modulo the width,
// or nil for an unbounded view or any other candidate.
func RefreshWindow(r *memo.Refresh) *memo.Refresh {
	if r == nil {
		return nil
	}
	return &memo.Refresh{WidthMS: r.WidthMS, PhaseMS: r.PhaseMS % r.WidthMS}
}

func (b *builder) pipeline(r *memo.Refresh) int32 {
	if r = RefreshWindow(r); r != nil {
		if id, ok := b.pipelines[*r]; ok {
			return id
		}
		b.pipelines[*r] = b.refreshing
	}
	b.refreshing++
	return b.refreshing - 1
}

// input returns the position of the one Input that stands for all equal ones.
func (b *builder) input(reader *memo.Candidate, in *memo.Input) int32 {
	g := b.group[in.Group]
	met := !slices.ContainsFunc(in.Needs, func(fact string) bool { return !b.proven(&b.Groups[g], fact) })
	b.describe(reader, in, g, met)
	if id, ok := b.inputs[string(b.key)]; ok {
		return id
	}
	resolved := Input{Group: g, Unbounded: in.Unbounded}
	if met {
		resolved.From = b.producers(reader, in, g)
	}
	if slices.ContainsFunc(resolved.From, func(c int32) bool { return b.Cands[c].Windowed() }) {
		if in.Window != nil {
			resolved.Window = *in.Window
		} else { // only other evidence than the memo's own can get here
			b.err = &memo.InvalidError{Err: fmt.Errorf("an input of group %q needs a window", in.Group)}
		}
	}
	id := int32(len(b.Inputs))
	b.inputs[string(b.key)], b.Inputs = id, append(b.Inputs, resolved)
	return id
}

// describe leaves in b.key all that decides what an input resolves to.
func (b *builder) describe(reader *memo.Candidate, in *memo.Input, g int32, met bool) {
	b.key = b.key[:0]
	put := func(x int64) { b.key = binary.AppendVarint(b.key, x) }
	put(int64(g))
	switch {
	case !met:
		put(0)
	case in.From != nil:
		put(int64(len(in.From)))
		for _, id := range in.From {
			put(int64(b.candidate[id]))
		}
	case reader != nil && reader.View():
		put(-1)
	case reader != nil && reader.Stateless():
		put(-2)
	default:
		put(-3)
	}
	var w memo.Window
	if in.Window != nil {
		w = *in.Window
	}
	put(w.OffsetMS)
	put(w.WidthMS)
	for _, kind := range in.Unbounded {
		put(int64(len(kind)))
		b.key = append(b.key, kind...)
	}
}

func (b *builder) producers(reader *memo.Candidate, in *memo.Input, g int32) []int32 {
	var from []int32
	for _, id := range in.From {
		from = append(from, b.candidate[id])
	}
	for c, end := b.Members(g); in.From == nil && c < end; c++ {
		if reader.MayRead(b.Cands[c].Candidate) {
			from = append(from, c)
		}
	}
	slices.Sort(from)
	return slices.Compact(from)
}

func (b *builder) prepareUnbounded() {
	m := b.Memo
	for q := range m.Queries {
		m.unbounded = append(m.unbounded, sync.OnceValue(func() map[int32]bool { return m.findUnbounded(q) }))
	}
}

func (m *Memo) findUnbounded(q int) map[int32]bool {
	cuts := map[string][]int32{} // the inputs past which a kind has no bound
	m.walk(m.Outputs[q], func(in int32) {
		for _, kind := range m.Inputs[in].Unbounded {
			cuts[kind] = append(cuts[kind], in)
		}
	})
	found := map[int32]bool{}
	for kind, inputs := range cuts {
		m.walk(inputs, func(in int32) {
			for _, c := range m.Inputs[in].From {
				if e := m.Cands[c].Error; e != nil && e.Kind == kind {
					found[c] = true
				}
			}
		})
	}
	return found
}

// walk visits once each input at or below the given ones.
func (m *Memo) walk(inputs []int32, visit func(in int32)) {
	seen := map[int32]bool{}
	for todo := slices.Clone(inputs); len(todo) > 0; {
		in := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[in] {
			continue
		}
		seen[in] = true
		visit(in)
		for _, c := range m.Inputs[in].From {
			todo = append(todo, m.Cands[c].In...)
		}
	}
}
