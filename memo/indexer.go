package memo

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
)

// NewIndex validates and numbers m. proven says which facts hold of a group.
func NewIndex(ctx context.Context, m *Memo, proven func(g *Group, fact string) bool) (*Index, error) {
	v, err := m.validate(ctx)
	if err != nil {
		return nil, err
	}
	if v == nil {
		return nil, ctx.Err()
	}
	x := indexer{
		Index:  &Index{Memo: m, candidate: v.candidates, Candidates: make([]IndexedCandidate, len(v.all))},
		proven: proven, group: v.groups, output: v.outputs, source: v.sources, component: v.component,
		input: map[string]int32{}, refresh: map[Refresh]int32{}, firstCandidate: make([]int32, len(m.Groups)),
	}
	for i, c := range slices.Backward(v.all) {
		x.Candidates[i], x.firstCandidate[c.group] = IndexedCandidate{Candidate: c.Candidate, Group: c.group}, int32(i)
	}
	for i := 0; i < len(x.Candidates) && ctx.Err() == nil; i++ {
		x.resolveCandidate(int32(i))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for q := range m.Queries {
		outputs := make([]int32, len(m.Queries[q].Outputs))
		for i := range outputs {
			outputs[i] = x.resolveInput(nil, &m.Queries[q].Outputs[i].Input)
		}
		x.Outputs, x.firstOutput = append(x.Outputs, outputs), append(x.firstOutput, x.output[m.Queries[q].Outputs[0].ID])
	}
	if x.err != nil {
		return nil, x.err
	}
	return x.Index, nil
}

type indexer struct {
	*Index
	proven                func(*Group, string) bool
	group, output, source map[string]int32
	// input is by the key that describe makes.
	input map[string]int32
	// refresh has the first view of each refresh window.
	refresh map[Refresh]int32
	// firstCandidate and component, which is strongly connected, are by group.
	firstCandidate, component []int32
	key                       []byte
	err                       error
}

func (x *indexer) resolveCandidate(position int32) {
	c := &x.Candidates[position]
	for i := range c.Inputs {
		in := x.resolveInput(c.Candidate, &c.Inputs[i])
		c.In = append(c.In, in)
		c.OnCycle = c.OnCycle || x.component[x.Inputs[in].Group] == x.component[c.Group]
	}
	x.Cyclic = x.Cyclic || c.OnCycle
	if c.Scan != nil {
		c.Source = x.source[c.Scan.Source]
	}
	if c.View() {
		c.RefreshRun = x.firstView(c.Refresh.Reduced(), position)
	}
	for _, id := range c.Readers.AllowedOutputs {
		c.allowed = append(c.allowed, x.output[id])
	}
	slices.Sort(c.allowed)
	for _, pair := range c.Readers.IncompatibleOutputs {
		c.Incompatible = append(c.Incompatible, [2]int32{x.output[pair[0]], x.output[pair[1]]})
	}
}

// firstView returns the first view of a view's refresh window. An unbounded view has a run to itself.
func (x *indexer) firstView(window *Refresh, view int32) int32 {
	if window == nil {
		return view
	}
	if _, ok := x.refresh[*window]; !ok {
		x.refresh[*window] = view
	}
	return x.refresh[*window]
}

// resolveInput returns the position of the one IndexedInput that stands for all equal ones.
func (x *indexer) resolveInput(reader *Candidate, in *Input) int32 {
	g := x.group[in.Group]
	met := !slices.ContainsFunc(in.Needs, func(fact string) bool { return !x.proven(&x.Groups[g], fact) })
	x.describe(reader, in, g, met)
	if id, ok := x.input[string(x.key)]; ok {
		return id
	}
	resolved := IndexedInput{Group: g, Unbounded: in.Unbounded}
	if met {
		resolved.From = x.producers(reader, in, g)
	}
	if slices.ContainsFunc(resolved.From, func(c int32) bool { return x.Candidates[c].Windowed() }) {
		if in.Window != nil {
			resolved.Window = *in.Window
		} else { // only other evidence than the memo's own can get here
			x.err = &InvalidError{Err: fmt.Errorf("an input of group %q needs a window", in.Group)}
		}
	}
	id := int32(len(x.Inputs))
	x.input[string(x.key)] = id
	x.Inputs = append(x.Inputs, resolved)
	return id
}

// describe leaves in x.key all that decides what an input resolves to.
func (x *indexer) describe(reader *Candidate, in *Input, g int32, met bool) {
	// What stands in place of the length of "from", where timing decides.
	const ofView, ofStateless, atQuery = -1, -2, -3
	x.key = x.key[:0]
	put := func(n int64) { x.key = binary.AppendVarint(x.key, n) }
	put(int64(g))
	switch {
	case !met:
		put(0)
	case in.From != nil:
		put(int64(len(in.From)))
		for _, id := range in.From {
			put(int64(x.candidate[id]))
		}
	case reader != nil && reader.View():
		put(ofView)
	case reader != nil && reader.Stateless():
		put(ofStateless)
	default:
		put(atQuery)
	}
	var w Window
	if in.Window != nil {
		w = *in.Window
	}
	put(w.OffsetMS)
	put(w.WidthMS)
	for _, kind := range in.Unbounded {
		put(int64(len(kind)))
		x.key = append(x.key, kind...)
	}
}

func (x *indexer) producers(reader *Candidate, in *Input, g int32) []int32 {
	var from []int32
	if in.From == nil {
		for i := range x.Groups[g].Candidates {
			if reader.MayRead(&x.Groups[g].Candidates[i]) {
				from = append(from, x.firstCandidate[g]+int32(i))
			}
		}
		return from
	}
	for _, id := range in.From {
		from = append(from, x.candidate[id])
	}
	slices.Sort(from)
	return slices.Compact(from)
}
