package index

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/coplan/coplan/memo"
)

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
