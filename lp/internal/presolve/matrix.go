package presolve

import (
	"math"

	"github.com/coplan/coplan/lp/internal/sparse"
)

// An entry with the value 0 has been removed.
type entry struct {
	row, col int32
	value    float64
}

// matrix can be changed, and read by row and by column. The lists of both hold
// places in entries, and shed removed ones when they are read.
type matrix struct {
	entries          []entry
	byRow, byCol     [][]int32
	rowSize, colSize []int32
	// colLargest is the largest entry that a column has had.
	colLargest []float64
}

func newMatrix(p *sparse.Problem) matrix {
	a := matrix{
		entries: make([]entry, 0, len(p.Index)+len(p.Index)/4),
		rowSize: make([]int32, p.NumRows()), colSize: make([]int32, p.NumVars()),
		colLargest: make([]float64, p.NumVars()),
	}
	for i := range a.rowSize {
		a.rowSize[i] = p.RowStart[i+1] - p.RowStart[i]
	}
	for _, j := range p.Index {
		a.colSize[j]++
	}
	a.byRow, a.byCol = carve(a.rowSize, len(p.Index)), carve(a.colSize, len(p.Index))
	for i := range a.rowSize {
		index, value := p.Row(i)
		for k, j := range index {
			a.link(entry{int32(i), j, value[k]})
		}
	}
	return a
}

// carve cuts one allocation into empty lists of the given capacities.
func carve(sizes []int32, total int) [][]int32 {
	lists, memory := make([][]int32, len(sizes)), make([]int32, total)
	for k, size := range sizes {
		lists[k], memory = memory[:0:size], memory[size:]
	}
	return lists
}

func (a *matrix) link(e entry) {
	at := int32(len(a.entries))
	a.entries = append(a.entries, e)
	a.colLargest[e.col] = max(a.colLargest[e.col], math.Abs(e.value))
	a.byRow[e.row], a.byCol[e.col] = append(a.byRow[e.row], at), append(a.byCol[e.col], at)
}

func (a *matrix) row(i int32) []int32 { return a.live(&a.byRow[i], a.rowSize[i]) }
func (a *matrix) col(j int32) []int32 { return a.live(&a.byCol[j], a.colSize[j]) }

func (a *matrix) live(list *[]int32, size int32) []int32 {
	if len(*list) != int(size) {
		kept := (*list)[:0]
		for _, e := range *list {
			if a.entries[e].value != 0 {
				kept = append(kept, e)
			}
		}
		*list = kept
	}
	return *list
}

func (a *matrix) remove(at int32) {
	e := &a.entries[at]
	e.value = 0
	a.rowSize[e.row]--
	a.colSize[e.col]--
}

// find returns the place of an entry, or -1. It leaves the lists as they are.
func (a *matrix) find(i, j int32) int32 {
	list := a.byRow[i]
	if len(a.byCol[j]) < len(list) {
		list = a.byCol[j]
	}
	for _, at := range list {
		if e := a.entries[at]; e.row == i && e.col == j && e.value != 0 {
			return at
		}
	}
	return -1
}

// add adds x to the entry in row i and column j.
func (a *matrix) add(i, j int32, x float64) {
	at := a.find(i, j)
	if at < 0 {
		a.link(entry{i, j, x})
		a.rowSize[i]++
		a.colSize[j]++
	} else if sum := a.entries[at].value + x; math.Abs(sum) > 1e-12*math.Abs(x) {
		a.entries[at].value = sum
		a.colLargest[j] = max(a.colLargest[j], math.Abs(sum))
	} else {
		a.remove(at)
	}
}
