package lu

import (
	"math"

	"github.com/coplan/coplan/lp/internal/sparse"
	"github.com/coplan/coplan/lp/internal/work"
)

// minPivot is the size under which a pivot counts as zero.
const minPivot = 1e-10

// builder is the working memory of Build. Its columns are places in the basis
// as it was given.
type builder struct {
	cols     *sparse.Matrix
	basis    []int32
	order    []int32 // the pivot rows so far
	owner    []int32 // by row: the basis member pivoted there, or -1
	open     []int32 // the columns that were not unit columns
	done     []bool  // by column
	colCount []int32 // entries in rows without a pivot
	rowCount []int32 // entries in columns without a pivot
	rowStart []int32
	rowCols  []int32
	stack    []int32
	kernel   kernel
}

// Build factors the matrix whose columns are the lines of cols that basis
// names, and reorders basis so that member p has its pivot in row p. The last
// len(basis) lines of cols must be the identity: those take the place of
// dependent columns, and of all that are left if the meter stops. Build returns
// the members that were put out. The meter also counts later solves.
func (f *Factor) Build(meter *work.Meter, cols *sparse.Matrix, basis []int32) (dropped []int32) {
	f.meter = meter
	f.reset(len(basis))
	b := &f.builder
	b.cols, b.basis = cols, basis
	f.takeUnitColumns()
	b.indexRows()
	f.takeSingletonColumns()
	f.takeSingletonRows()
	kernelWork := 0
	if len(b.order) < f.m {
		kernelWork = f.eliminateKernel()
	}
	for _, c := range b.open {
		if !b.done[c] {
			dropped = append(dropped, basis[c])
		}
	}
	for r, member := range b.owner {
		if member < 0 {
			f.addPivot(int32(r), int32(cols.Lines()-f.m+r), 1)
		}
	}
	copy(basis, b.owner)
	f.finish(kernelWork)
	return dropped
}

func (f *Factor) reset(m int) {
	f.m = m
	ranks := m + f.maxUpdates()
	f.lCols.reset(m, m)
	f.lRows.reset(m, m)
	f.uCols.reset(m, ranks)
	f.uRows.reset(m, ranks)
	f.uLeaves.reset(m, 0)
	f.leaf = sparse.Resized(f.leaf, m)
	f.diagonal, f.pending = sparse.Resized(f.diagonal, m), sparse.Resized(f.pending, ranks/64+1)
	f.etas.Reset()
	f.etaPivot = f.etaPivot[:0]

	b := &f.builder
	b.order, b.open = b.order[:0], b.open[:0]
	b.owner, b.done = sparse.Resized(b.owner, m), sparse.Resized(b.done, m)
	b.colCount, b.rowCount = sparse.Resized(b.colCount, m), sparse.Resized(b.rowCount, m)
	for r := range b.owner {
		b.owner[r] = -1
	}
}

func (f *Factor) finish(kernelWork int) {
	for k, p := range f.builder.order {
		f.lCols.place(p, k)
		f.lRows.place(p, f.m-1-k)
		f.placeInU(p, k)
	}
	f.lRows.transpose(&f.lCols)
	f.uRows.transpose(&f.uCols, &f.uLeaves)
	f.builtSize, f.updateWork = len(f.uRows.index), 0
	f.buildWork = 20*(f.m+f.builtSize+len(f.lCols.index)) + 2*kernelWork + 2*len(f.builder.cols.Index)
	f.meter.Add(f.m+f.builtSize+len(f.lCols.index), work.Reduce)
}

func (f *Factor) addPivot(r, member int32, pivot float64) {
	b := &f.builder
	b.owner[r], b.order, f.diagonal[r] = member, append(b.order, r), pivot
}

func (b *builder) column(c int32) ([]int32, []float64) { return b.cols.Line(int(b.basis[c])) }

func (b *builder) row(r int32) []int32 { return b.rowCols[b.rowStart[r]:b.rowStart[r+1]] }

func (f *Factor) takeUnitColumns() {
	b := &f.builder
	first := int32(b.cols.Lines() - f.m)
	for c, member := range b.basis {
		if member >= first {
			f.addPivot(member-first, member, 1)
			f.leaf[member-first] = true
		} else {
			b.open = append(b.open, int32(c))
		}
	}
}

// indexRows lists the columns of each row that has no pivot yet.
func (b *builder) indexRows() {
	for _, c := range b.open {
		index, _ := b.column(c)
		for _, r := range index {
			if b.owner[r] < 0 {
				b.rowCount[r]++
				b.colCount[c]++
			}
		}
	}
	b.rowStart = sparse.Resized(b.rowStart, len(b.basis)+1)
	total := int32(0)
	for r, count := range b.rowCount {
		total += count
		b.rowStart[r] = total
	}
	b.rowStart[len(b.basis)] = total
	b.rowCols = sparse.Resized(b.rowCols, int(total))
	for _, c := range b.open {
		index, _ := b.column(c)
		for _, r := range index {
			if b.owner[r] < 0 {
				b.rowStart[r]--
				b.rowCols[b.rowStart[r]] = c
			}
		}
	}
}

func (f *Factor) takeSingletonColumns() {
	b := &f.builder
	queue := b.stack[:0]
	for _, c := range b.open {
		if b.colCount[c] == 1 {
			queue = append(queue, c)
		}
	}
	for next := 0; next < len(queue); next++ {
		c := queue[next]
		index, value := b.column(c)
		for k, r := range index {
			if b.owner[r] >= 0 || math.Abs(value[k]) < minPivot {
				continue
			}
			f.takeSingleton(r, c, value[k])
			for _, other := range b.row(r) {
				if b.colCount[other]--; b.colCount[other] == 1 {
					queue = append(queue, other)
				}
			}
			break
		}
	}
	b.stack = queue
}

func (f *Factor) takeSingletonRows() {
	b := &f.builder
	queue := b.stack[:0]
	for r, count := range b.rowCount {
		if count == 1 && b.owner[r] < 0 {
			queue = append(queue, int32(r))
		}
	}
	for next := 0; next < len(queue); next++ {
		r := queue[next]
		c, pivot := b.onlyEntry(r)
		if math.Abs(pivot) < minPivot {
			continue
		}
		f.takeSingleton(r, c, pivot)
		l := f.lCols.lines[r]
		for _, other := range f.lCols.index[l.start:l.end] {
			if b.rowCount[other]--; b.rowCount[other] == 1 {
				queue = append(queue, other)
			}
		}
	}
	b.stack = queue
}

// onlyEntry finds the entry of row r in a column without a pivot; it is 0 if there is none.
func (b *builder) onlyEntry(r int32) (int32, float64) {
	for _, c := range b.row(r) {
		if b.done[c] {
			continue
		}
		index, value := b.column(c)
		for k, i := range index {
			if i == r {
				return c, value[k]
			}
		}
	}
	return 0, 0
}

// takeSingleton pivots where no other column changes: column c just splits
// into its parts of U and L.
func (f *Factor) takeSingleton(r, c int32, pivot float64) {
	b := &f.builder
	f.openU(r)
	f.lCols.open(r)
	index, value := b.column(c)
	for k, i := range index {
		if b.owner[i] >= 0 {
			f.columnsFor(i).push(r, i, value[k])
		} else if i != r {
			f.lCols.push(r, i, value[k]/pivot)
		}
	}
	b.done[c] = true
	f.addPivot(r, b.basis[c], pivot)
}
