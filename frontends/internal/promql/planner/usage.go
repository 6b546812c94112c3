package planner

import (
	"cmp"
	"math"
	"strconv"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

const (
	msPerOp          = 1e-6
	msPerScannedByte = 1e-7
	// sampleBytes is a decoded sample, and rowBytes one with a reference to its labels.
	sampleBytes, rowBytes = 16, 32
	// seekSamples is how many are decoded to find one: half a chunk.
	seekSamples = 60
)

// tidy keeps six digits, which is more than any estimate has, so that memos read
// well and do not differ between processors.
func tidy(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(min(x, 1e30), 'g', 6, 64), 64)
	return x
}

// work is the time to evaluate an operator, with its operands if deep.
func (b *builder) work(expr parser.Expr, deep bool) float64 {
	ops, out := b.costs.Operations, b.sizes.Shape(expr).Rows
	total := 0.0
	switch e := expr.(type) {
	case *parser.VectorSelector:
		return out * ops.OutputRow
	case *parser.MatrixSelector:
		return 0
	case *parser.SubqueryExpr:
		return min(1e30, b.samplesIn(e)/out*b.work(e.Expr, true))
	case *parser.UnaryExpr:
		total = out * ops.FunctionRow
	case *parser.BinaryExpr:
		if total = out * ops.FunctionRow; e.VectorMatching != nil {
			total = (b.sizes.Shape(e.LHS).Rows + b.sizes.Shape(e.RHS).Rows) * ops.JoinRow
		}
	case *parser.AggregateExpr:
		in := b.sizes.Shape(e.Expr).Rows
		if total = b.aggregateWork(in, out); e.Op == parser.QUANTILE {
			total += b.sortWork(in, in/out)
		}
	case *parser.Call:
		total = b.callWork(e, out)
	}
	for child := range parser.ChildrenIter(expr) {
		if operand, ok := child.(parser.Expr); ok && deep {
			total += b.work(operand, true)
		}
	}
	return total
}

func (b *builder) aggregateWork(in, out float64) float64 {
	return in*b.costs.Operations.AggregateRow + out*b.costs.Operations.OutputRow
}

func (b *builder) sortWork(values, perSort float64) float64 {
	return values * math.Log2(max(1, perSort)) * b.costs.Operations.SortSample
}

func (b *builder) callWork(call *parser.Call, out float64) float64 {
	in, name := out, call.Func.Name
	for _, arg := range call.Args {
		if in = max(in, b.sizes.Shape(arg).Rows); arg.Type() != parser.ValueTypeMatrix {
			continue
		}
		samples := b.samplesIn(arg)
		perSample, ok := b.costs.Functions[name]
		if !ok {
			perSample = b.costs.Operations.RangeSample
		}
		total := samples*perSample + out*b.costs.Operations.OutputRow
		if name == "quantile_over_time" || name == "mad_over_time" {
			total += b.sortWork(samples, samples/out)
		}
		return total
	}
	return in * b.costs.Operations.FunctionRow
}

// samplesIn is the number of samples in a range vector.
func (b *builder) samplesIn(expr parser.Expr) float64 {
	switch e := expr.(type) {
	case *parser.MatrixSelector:
		if v, ok := e.VectorSelector.(*parser.VectorSelector); ok {
			return b.sizes.Series(workload.NewSelector(v.LabelMatchers)).PerSecond() * e.Range.Seconds()
		}
	case *parser.SubqueryExpr:
		return b.sizes.Shape(e).Rows * max(1, e.Range.Seconds()/cmp.Or(e.Step, workload.DefaultEvaluationInterval).Seconds())
	}
	return 0
}

// stateCosts is the time of each step on one state.
func (b *builder) stateCosts(s State) workload.State {
	all := b.costs.States
	costs := map[Family]workload.State{
		Sum: all.Sum, Count: all.Count, Min: all.Min, Max: all.Max,
		Counter: all.Counter, KLL: all.KLL, DDSketch: all.DDSketch, CountMin: all.CountMin,
	}[s.Family]
	costs.Insert *= float64(max(1, s.Depth))
	return costs
}

// stateBytes is the size of one state of n values, whose magnitudes span spread (0 if unknown).
func stateBytes(s State, n, spread float64, nonNegative bool) float64 {
	const heapItemBytes, eulerGamma = 64, 0.5772
	switch s.Family {
	case Counter:
		return 56
	case KLL:
		return 48 + 8*min(n, 3*float64(s.K))
	case DDSketch:
		// The extremes of n exponentially distributed values are about this far apart.
		ratio := min(n*(math.Log(max(1, n))+eulerGamma)*math.Exp(eulerGamma), cmp.Or(spread, 1e9))
		buckets := 1 + math.Log(max(1, ratio))/math.Log((1+s.Alpha)/(1-s.Alpha))
		if !nonNegative {
			buckets *= 2
		}
		return 144 + 8*buckets
	case CountMin:
		return 8*float64(s.Width*s.Depth) + heapItemBytes*min(n, float64(s.Heap))
	}
	return 24
}
