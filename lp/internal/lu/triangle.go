package lu

import (
	"math/bits"

	"github.com/coplan/coplan/lp/internal/sparse"
)

// A line is the off-diagonal entries of one pivot, with room to grow up to limit.
type line struct{ start, end, limit int32 }

// A triangle is a permuted triangular matrix. Every entry in the line of pivot
// p has a higher rank than p.
type triangle struct {
	lines []line
	index []int32
	value []float64
	rank  []int32 // by pivot
	pivot []int32 // by rank
}

func (t *triangle) reset(m, ranks int) {
	t.lines, t.rank, t.pivot = sparse.Resized(t.lines, m), sparse.Resized(t.rank, m), sparse.Resized(t.pivot, ranks)
	t.index, t.value = t.index[:0], t.value[:0]
}

func (t *triangle) set(from *triangle) {
	t.lines = append(t.lines[:0], from.lines...)
	t.index = append(t.index[:0], from.index...)
	t.value = append(t.value[:0], from.value...)
	t.rank = append(t.rank[:0], from.rank...)
	t.pivot = append(t.pivot[:0], from.pivot...)
}

func (t *triangle) place(p int32, rank int) { t.rank[p], t.pivot[rank] = int32(rank), p }

// open starts the line of p afresh at the end of the storage, for push to fill.
func (t *triangle) open(p int32) {
	at := int32(len(t.index))
	t.lines[p] = line{at, at, at}
}

func (t *triangle) push(p, i int32, x float64) {
	t.index, t.value = append(t.index, i), append(t.value, x)
	t.lines[p].end++
	t.lines[p].limit++
}

// insert adds an entry to any line, moving the line if it is full.
func (t *triangle) insert(p, i int32, x float64) {
	l := &t.lines[p]
	if l.end == l.limit {
		at, size := int32(len(t.index)), l.end-l.start
		spare := size/2 + 4
		t.index = append(append(t.index, t.index[l.start:l.end]...), make([]int32, spare)...)
		t.value = append(append(t.value, t.value[l.start:l.end]...), make([]float64, spare)...)
		*l = line{at, at + size, at + size + spare}
	}
	t.index[l.end], t.value[l.end] = i, x
	l.end++
}

// drop empties the line of p, here and in the transpose.
func (t *triangle) drop(p int32, transpose *triangle) {
	own := &t.lines[p]
	for _, i := range t.index[own.start:own.end] {
		l := &transpose.lines[i]
		at := l.start
		for transpose.index[at] != p {
			at++
		}
		l.end--
		transpose.index[at], transpose.value[at] = transpose.index[l.end], transpose.value[l.end]
	}
	own.end = own.start
}

// transpose fills t, which was just reset, from the lines of the parts of another triangle.
func (t *triangle) transpose(parts ...*triangle) {
	for _, from := range parts {
		for _, i := range from.index {
			t.lines[i].limit++
		}
	}
	at := int32(0)
	for p := range t.lines {
		size := t.lines[p].limit
		t.lines[p] = line{at, at, at + size}
		at += size
	}
	t.index, t.value = sparse.Resized(t.index, int(at)), sparse.Resized(t.value, int(at))
	for _, from := range parts {
		for p, l := range from.lines {
			for k := l.start; k < l.end; k++ {
				to := &t.lines[from.index[k]]
				t.index[to.end], t.value[to.end] = int32(p), from.value[k]
				to.end++
			}
		}
	}
}

func (t *triangle) line(p int32) ([]int32, []float64) {
	l := t.lines[p]
	return t.index[l.start:l.end], t.value[l.start:l.end]
}

// solve overwrites v with the solution; a nil diagonal is all ones. It visits
// only the pivots that v reaches, kept in order in the bit set pending, which
// is empty before and after. It returns how many entries it read.
func (t *triangle) solve(v *sparse.Vector, diagonal []float64, pending []uint64) (entries int) {
	rank, x := t.rank, v.Value
	for _, i := range v.Index {
		r := uint32(rank[i])
		pending[r/64] |= 1 << (r % 64)
	}
	reached := v.Index[:0]
	for w := range pending {
		for pending[w] != 0 {
			word := pending[w]
			pending[w] = word & (word - 1)
			p := t.pivot[w*64+bits.TrailingZeros64(word)]
			k := x[p]
			if k*k <= sparse.Tiny*sparse.Tiny {
				x[p] = 0
				continue
			}
			if diagonal != nil {
				k /= diagonal[p]
				x[p] = k
			}
			reached = append(reached, p)
			l := t.lines[p]
			value := t.value[l.start:l.end]
			entries += len(value)
			for at, i := range t.index[l.start:l.end] {
				x[i] -= k * value[at]
				r := uint32(rank[i])
				pending[r/64] |= 1 << (r % 64)
			}
		}
	}
	v.Index = reached
	return entries
}
