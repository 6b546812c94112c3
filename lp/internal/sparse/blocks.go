package sparse

import (
	"cmp"
	"slices"

	"github.com/coplan/coplan/internal/unionfind"
)

// A Block is a part of a problem that shares no row with the rest. Its names are empty.
type Block struct {
	Problem
	// Vars are the numbers of its variables in the whole.
	Vars []int32
}

// Blocks splits p, smallest first. The variables that are in no row make one
// block. The offset and the empty rows are left out.
func (p *Problem) Blocks() []*Block {
	sets := unionfind.New(p.NumVars())
	inRow := make([]bool, p.NumVars())
	for i := range p.NumRows() {
		index, _ := p.Row(i)
		for _, j := range index {
			sets[sets.Find(int(j))], inRow[j] = sets.Find(int(index[0])), true
		}
	}
	firstAlone := slices.Index(inRow, false)
	var blocks []*Block
	bySet, place := make([]*Block, p.NumVars()), make([]int32, p.NumVars())
	for j := range place {
		set := sets.Find(j)
		if !inRow[j] {
			set = firstAlone
		}
		if bySet[set] == nil {
			bySet[set] = &Block{Problem: Problem{Scale: p.Scale, RowStart: []int32{0}}}
			blocks = append(blocks, bySet[set])
		}
		b := bySet[set]
		place[j], b.Vars, b.VarNames = int32(len(b.Vars)), append(b.Vars, int32(j)), append(b.VarNames, "")
		b.Cost, b.Integer = append(b.Cost, p.Cost[j]), append(b.Integer, p.Integer[j])
		b.Lower, b.Upper = append(b.Lower, p.Lower[j]), append(b.Upper, p.Upper[j])
	}
	for i := range p.NumRows() {
		index, value := p.Row(i)
		if len(index) == 0 {
			continue
		}
		b := bySet[sets.Find(int(index[0]))]
		for _, j := range index {
			b.Index = append(b.Index, place[j])
		}
		b.Value, b.RowStart, b.RowNames = append(b.Value, value...), append(b.RowStart, int32(len(b.Index))), append(b.RowNames, "")
		b.RowLower, b.RowUpper = append(b.RowLower, p.RowLower[i]), append(b.RowUpper, p.RowUpper[i])
	}
	slices.SortStableFunc(blocks, func(a, b *Block) int { return cmp.Compare(a.Entries(), b.Entries()) })
	return blocks
}
