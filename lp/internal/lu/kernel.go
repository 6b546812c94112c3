package lu

import (
	"math"
	"slices"

	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

// searchLimit is how many rows and columns offer a pivot before the best is taken.
const searchLimit = 4

type entry struct {
	row   int32
	value float64
}

// kernel is what the singletons leave, under Gaussian elimination. Its rows
// and columns are numbered from 0.
type kernel struct {
	rowID, colID   []int32   // the numbers in the basis
	local          []int32   // inverse of rowID
	cols           [][]entry // the part not yet eliminated
	upper          [][]entry // the part of each column in U, by row of the basis
	rows           [][]int32 // the pattern of cols
	largest        []float64 // by column; 0 if not known
	byRow, byCol   buckets
	multiplier     []float64 // by row, for the current pivot column
	seen           []int     // by row: the value of work when last met in a column
	work           int
	pivotThreshold float64
}

// buckets keeps items in doubly linked lists by their count of entries.
type buckets struct{ first, next, prev, count []int32 }

func (b *buckets) reset(n int) {
	b.first, b.next = sparse.Resized(b.first, n+1), sparse.Resized(b.next, n)
	b.prev, b.count = sparse.Resized(b.prev, n), sparse.Resized(b.count, n)
	for k := range b.first {
		b.first[k] = -1
	}
}

func (b *buckets) add(item int32, count int) {
	head := b.first[count]
	b.next[item], b.prev[item], b.count[item], b.first[count] = head, -1, int32(count), item
	if head >= 0 {
		b.prev[head] = item
	}
}

func (b *buckets) remove(item int32) {
	next, prev := b.next[item], b.prev[item]
	if prev >= 0 {
		b.next[prev] = next
	} else {
		b.first[b.count[item]] = next
	}
	if next >= 0 {
		b.prev[next] = prev
	}
}

func (b *buckets) move(item int32, count int) {
	if int(b.count[item]) != count {
		b.remove(item)
		b.add(item, count)
	}
}

// eliminateKernel pivots until nothing usable is left, and returns the work done.
func (f *Factor) eliminateKernel() int {
	k := &f.builder.kernel
	k.load(&f.builder)
	k.pivotThreshold = max(f.Threshold, 0.1)
	counted := 0
	for step := range k.colID {
		r, c := k.choosePivot()
		if r < 0 {
			break
		}
		f.eliminate(r, c)
		f.meter.Add(k.work-counted, work.Read)
		counted = k.work
		if step%64 == 63 && f.meter.Stopped() {
			break
		}
	}
	return k.work
}

// emptied returns n empty lists that reuse the memory of the old ones.
func emptied[T any](lists [][]T, n int) [][]T {
	lists = lists[:cap(lists)]
	lists = append(lists, make([][]T, max(0, n-len(lists)))...)[:n]
	for i := range lists {
		lists[i] = lists[i][:0]
	}
	return lists
}

func (k *kernel) load(b *builder) {
	k.rowID, k.colID, k.local, k.work = k.rowID[:0], k.colID[:0], sparse.Resized(k.local, len(b.owner)), 0
	for r, member := range b.owner {
		if member < 0 {
			k.local[r], k.rowID = int32(len(k.rowID)), append(k.rowID, int32(r))
		}
	}
	n := len(k.rowID)
	k.cols, k.upper, k.rows = emptied(k.cols, n), emptied(k.upper, n), emptied(k.rows, n)
	k.largest, k.multiplier, k.seen = sparse.Resized(k.largest, n), sparse.Resized(k.multiplier, n), sparse.Resized(k.seen, n)
	k.byRow.reset(n)
	k.byCol.reset(n)
	for _, id := range b.open {
		if b.done[id] {
			continue
		}
		c := int32(len(k.colID))
		k.colID = append(k.colID, id)
		index, value := b.column(id)
		for at, i := range index {
			if b.owner[i] >= 0 {
				k.upper[c] = append(k.upper[c], entry{i, value[at]})
				continue
			}
			r := k.local[i]
			k.cols[c], k.rows[r] = append(k.cols[c], entry{r, value[at]}), append(k.rows[r], c)
		}
		k.byCol.add(c, len(k.cols[c]))
	}
	for r, row := range k.rows {
		k.byRow.add(int32(r), len(row))
	}
}

// leastPivot is the size that a pivot in column c must have.
func (k *kernel) leastPivot(c int32) float64 {
	if k.largest[c] == 0 {
		for _, e := range k.cols[c] {
			if size := math.Abs(e.value); size > k.largest[c] {
				k.largest[c] = size
			}
		}
	}
	return max(minPivot, k.pivotThreshold*k.largest[c])
}

func (k *kernel) find(r, c int32) int {
	for at, e := range k.cols[c] {
		if e.row == r {
			return at
		}
	}
	return -1
}

// choosePivot looks in the shortest columns and rows for the stable entry that
// can cause the least fill. It returns -1 if there is none.
func (k *kernel) choosePivot() (row, col int32) {
	row, col = -1, -1
	best, searched := math.MaxInt, 0
	enough := func(count int) bool {
		searched++
		return row >= 0 && (searched >= searchLimit || best <= (count-1)*(count-1))
	}
	for count := 1; count <= len(k.cols); count++ {
		for c := k.byCol.first[count]; c >= 0; c = k.byCol.next[c] {
			least := k.leastPivot(c)
			for _, e := range k.cols[c] {
				if fill := (count - 1) * (len(k.rows[e.row]) - 1); fill < best && math.Abs(e.value) >= least {
					row, col, best = e.row, c, fill
				}
			}
			if enough(count) {
				return row, col
			}
		}
		for r := k.byRow.first[count]; r >= 0; r = k.byRow.next[r] {
			for _, c := range k.rows[r] {
				fill := (count - 1) * (len(k.cols[c]) - 1)
				if fill < best && math.Abs(k.cols[c][k.find(r, c)].value) >= k.leastPivot(c) {
					row, col, best = r, c, fill
				}
			}
			if enough(count) {
				return row, col
			}
		}
	}
	return row, col
}

// take removes the entry in row r from column c.
func (k *kernel) take(r, c int32) float64 {
	col, at := k.cols[c], k.find(r, c)
	value := col[at].value
	col[at] = col[len(col)-1]
	k.cols[c], k.largest[c] = col[:len(col)-1], 0
	return value
}

func (k *kernel) unlist(r, c int32) {
	row := k.rows[r]
	row[slices.Index(row, c)] = row[len(row)-1]
	k.rows[r] = row[:len(row)-1]
}

func (f *Factor) eliminate(r, c int32) {
	b, k := &f.builder, &f.builder.kernel
	p, pivot := k.rowID[r], k.take(r, c)
	k.byCol.remove(c)
	k.byRow.remove(r)
	f.openU(p)
	for _, e := range k.upper[c] {
		f.columnsFor(e.row).push(p, e.row, e.value)
	}
	f.lCols.open(p)
	for _, e := range k.cols[c] {
		k.multiplier[e.row] = e.value / pivot
		f.lCols.push(p, k.rowID[e.row], e.value/pivot)
		k.unlist(e.row, c)
	}
	for _, other := range k.rows[r] {
		if other != c {
			top := k.take(r, other)
			k.upper[other] = append(k.upper[other], entry{p, top})
			k.subtract(other, top, k.cols[c])
			k.byCol.move(other, len(k.cols[other]))
		}
	}
	for _, e := range k.cols[c] {
		k.multiplier[e.row] = 0
		k.byRow.move(e.row, len(k.rows[e.row]))
	}
	b.done[k.colID[c]] = true
	f.addPivot(p, b.basis[k.colID[c]], pivot)
}

// subtract takes top times the multipliers, which are in the rows of below, from column c.
func (k *kernel) subtract(c int32, top float64, below []entry) {
	if len(below) == 0 {
		return
	}
	k.work += len(k.cols[c]) + len(below)
	col := k.cols[c][:0]
	for _, e := range k.cols[c] {
		if l := k.multiplier[e.row]; l != 0 {
			k.seen[e.row] = k.work
			if e.value -= l * top; math.Abs(e.value) <= sparse.Tiny {
				k.unlist(e.row, c)
				continue
			}
		}
		col = append(col, e)
	}
	for _, e := range below {
		if fill := -k.multiplier[e.row] * top; k.seen[e.row] != k.work && math.Abs(fill) > sparse.Tiny {
			col, k.rows[e.row] = append(col, entry{e.row, fill}), append(k.rows[e.row], c)
		}
	}
	k.cols[c] = col
}
