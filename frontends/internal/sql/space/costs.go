package space

import (
	"math"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/memo"
)

// Nanoseconds of CPU per row, unless named otherwise. They are round figures
// for PostgreSQL's executor on data in memory.
const (
	nsScan        = 50
	nsScanPerByte = 0.3
	nsIndexProbe  = 1200 // per descent of an index
	nsIndexRow    = 300
	nsOperator    = 20  // per operator in an expression
	nsCall        = 250 // per call of a function
	nsNumeric     = 60  // per arithmetic operator on numeric
	nsRow         = 30  // to hand a row on

	nsBuild = 150
	nsProbe = 60
	nsMerge = 30
	nsPair  = 20 // per pair of rows in a nested loop

	nsHashGroup    = 60
	nsPartialGroup = 45
	nsStreamGroup  = 20
	nsKey          = 40
	nsNewGroup     = 150 // per group in a hash table
	nsMeasure      = 30
	nsDistinct     = 250 // per row, for an aggregate with DISTINCT

	nsCompare     = 25 // n log2 n of them sort n rows
	nsSort        = 40
	nsPartialSort = 30
	nsWindow      = 100 // per row and function
	nsPartition   = 30  // to find a row's partition in a hash table

	// A spool within one statement is a buffer, which spills once it is large.
	nsBufferCreate  = 2e4 // per buffer
	nsBufferWrite   = 15
	nsBufferRead    = 10
	nsBufferPerByte = 0.1
	nsSpillPerByte  = 2
	// A spool between statements is a table, which is created and analyzed.
	nsTableCreate  = 3e6 // per table
	nsTableWrite   = 300
	nsTablePerByte = 1
	nsToastPerByte = 10  // to fetch a value that is stored out of line, and store it again
	nsAnalyze      = 400 // per sampled value

	nsWorkerStart = 2e6 // per worker
	nsBatch       = 5e3 // per batch handed between workers
)

const (
	// rowOverhead is the bytes of a row's header.
	rowOverhead = 24
	// bufferBytes is where a buffer starts to spill.
	bufferBytes = 32 << 20
	// analyzeRows is how many rows ANALYZE samples.
	analyzeRows = 30_000
	// nsPerScannedByte turns bytes read into latency.
	nsPerScannedByte = 0.1
	// contention is the extra work that each further worker causes.
	contention = 0.03
)

// work is what one run takes: nanoseconds, bytes read and bytes held.
type work struct{ cpu, scanned, memory float64 }

// maxWork caps nested per-row subqueries, whose costs multiply.
const maxWork = 1e20

func (w work) plus(o work) work {
	return work{w.cpu + o.cpu, w.scanned + o.scanned, w.memory + o.memory}
}

// times repeats w, in the same memory.
func (w work) times(n float64) work {
	return work{min(w.cpu*n, maxWork), min(w.scanned*n, maxWork), w.memory}
}

func (w work) price(p memo.Prices) float64 { return w.cpu*p.CPUOp + w.scanned*p.ScannedByte }

func (w work) latencyMS() float64 { return (w.cpu + w.scanned*nsPerScannedByte) / 1e6 }

// nsOf is the cost of computing exprs for one row.
func nsOf(exprs ...*rel.Expr) float64 {
	ns := 0.0
	for _, e := range exprs {
		switch {
		case e.Kind == rel.Agg && e.Agg != nil && e.Agg.Distinct:
			ns += nsDistinct
		case e.Kind == rel.Agg:
			ns += nsMeasure
		case e.Kind == rel.Over:
			ns += nsWindow
		case e.Kind == rel.Call && e.Name != "coalesce" && e.Has(rel.Ref):
			ns += nsCall
		case e.Kind == rel.Operator && e.Type == "numeric" && e.Name != "case" && e.Has(rel.Ref):
			ns += nsNumeric
		case e.Kind != rel.Ref && e.Has(rel.Ref):
			ns += nsOperator
		}
		ns += nsOf(e.Args...)
	}
	return ns
}

func scanWork(rows, width float64) work {
	bytes := rows * (width + rowOverhead)
	return work{cpu: rows*nsScan + bytes*nsScanPerByte, scanned: bytes}
}

// indexWork is that many lookups, each of which fetches matches rows.
func indexWork(probes, matches, width float64) work {
	return work{cpu: probes * (nsIndexProbe + matches*nsIndexRow), scanned: probes * matches * (width + rowOverhead)}
}

// sortWork sorts n in runs of that many rows.
func sortWork(n *node, run, nsPerRow float64) work {
	return work{cpu: n.rows * (nsPerRow + nsCompare*math.Log2(max(run, 1))), memory: run * (n.width + rowOverhead)}
}

func hashJoinWork(probe, build *node, rows float64) work {
	return work{cpu: build.rows*nsBuild + probe.rows*nsProbe + rows*nsRow, memory: build.bytes()}
}

// spoolWork is the work to fill a spool, and to read it once.
// A buffer keeps the pointers to TOASTed values, while a table copies the values.
func spoolWork(rows, width float64, columns []*rel.Column, table bool) (write, read work) {
	bytes := rows * (width + rowOverhead)
	if table {
		analyzing := min(rows, analyzeRows) * float64(len(columns)) * nsAnalyze
		return work{cpu: nsTableCreate + rows*(nsTableWrite+toastOf(columns)*nsToastPerByte) + bytes*nsTablePerByte + analyzing}, scanWork(rows, width)
	}
	copying := bytes*nsBufferPerByte + max(0, bytes-bufferBytes)*nsSpillPerByte
	return work{cpu: nsBufferCreate + rows*nsBufferWrite + copying}, work{cpu: rows*nsBufferRead + copying/2}
}
