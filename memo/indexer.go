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
		Index: &Index{Memo: m, First: v.first, Candidates: make([]IndexedCandidate, v.first[len(m.Groups)]), Inputs: make([]IndexedInput, 0, 2*len(m.Groups))},
		valid: v, proven: proven, unresolved: v.reads.To,
		input: make(map[string]int32, 2*len(m.Groups)), refresh: map[Refresh]int32{},
	}
	x.candidate, _ = v.candidates()
	for g := 0; g < len(m.Groups) && ctx.Err() == nil; g++ {
		for k := v.first[g]; k < v.first[g+1]; k++ {
			x.resolveCandidate(int32(g), k)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for q := range m.Queries {
		outputs := m.Queries[q].Outputs
		x.Outputs = append(x.Outputs, x.resolveInputs(nil, len(outputs), func(i int) *Input { return &outputs[i].Input }))
		x.firstOutput = append(x.firstOutput, v.outputs[outputs[0].ID])
	}
	if x.err != nil {
		return nil, x.err
	}
	return x.Index, nil
}

type indexer struct {
	*Index
	valid  *validator
	proven func(*Group, string) bool
	// unresolved has the group of each input that is still to come. Its position in Inputs is written over that.
	unresolved []int32
	// input is by the key that describe makes.
	input map[string]int32
	// refresh has the first view of each refresh window.
	refresh map[Refresh]int32
	// restricted is the last candidate that had allowed outputs. Neighbours often repeat them.
	restricted *IndexedCandidate
	key        []byte
	err        error
}

func (x *indexer) resolveCandidate(group, position int32) {
	own, c := &x.Groups[group].Candidates[position-x.First[group]], &x.Candidates[position]
	*c = IndexedCandidate{Candidate: own, Group: group, shareable: own.Shareable(), atQuery: own.Timing != AtIngestion, windowed: own.windowed()}
	for _, read := range x.unresolved[:len(c.Inputs)] {
		c.OnCycle = c.OnCycle || x.valid.component[read] == x.valid.component[group]
	}
	x.Cyclic = x.Cyclic || c.OnCycle
	c.In = x.resolveInputs(own, len(c.Inputs), func(i int) *Input { return &c.Inputs[i] })
	if c.Scan != nil {
		c.Source = x.valid.sources[c.Scan.Source]
	}
	if c.View() {
		c.RefreshRun = x.firstView(c.Refresh.Reduced(), position)
	}
	if c.Readers.AllowedOutputs != nil {
		c.allowed, x.restricted = x.resolveOutputs(c.Readers.AllowedOutputs), c
	}
	for _, pair := range c.Readers.IncompatibleOutputs {
		c.Incompatible = append(c.Incompatible, [2]int32{x.valid.outputs[pair[0]], x.valid.outputs[pair[1]]})
	}
}

func (x *indexer) resolveOutputs(ids []string) []int32 {
	if x.restricted != nil && slices.Equal(ids, x.restricted.Readers.AllowedOutputs) {
		return x.restricted.allowed
	}
	outputs := make([]int32, len(ids))
	for i, id := range ids {
		outputs[i] = x.valid.outputs[id]
	}
	slices.Sort(outputs)
	return outputs
}

// resolveInputs takes the next n inputs.
func (x *indexer) resolveInputs(reader *Candidate, n int, input func(i int) *Input) (positions []int32) {
	positions, x.unresolved = x.unresolved[:n:n], x.unresolved[n:]
	for i, group := range positions {
		positions[i] = x.resolveInput(reader, input(i), group)
	}
	return positions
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
func (x *indexer) resolveInput(reader *Candidate, in *Input, g int32) int32 {
	met := !slices.ContainsFunc(in.Needs, func(fact string) bool { return !x.proven(&x.Groups[g], fact) })
	x.describe(reader, in, g, met)
	if id, ok := x.input[string(x.key)]; ok {
		return id
	}
	resolved := IndexedInput{Group: g, Unbounded: in.Unbounded}
	if met {
		resolved.From = x.producers(reader, in, g)
	}
	if slices.ContainsFunc(resolved.From, func(c int32) bool { return x.Groups[g].Candidates[c-x.First[g]].windowed() }) {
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
		from = make([]int32, 0, len(x.Groups[g].Candidates))
		for i := range x.Groups[g].Candidates {
			if reader.MayRead(&x.Groups[g].Candidates[i]) {
				from = append(from, x.First[g]+int32(i))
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
