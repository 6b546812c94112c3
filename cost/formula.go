// Package cost holds every formula of cost, latency and resources.
//
// Each is linear in a few quantities of a plan: which candidates run, how often,
// over what window, and for how long. A [Formula] gives the coefficients. The
// MILP multiplies them by its variables, and [Formula.Bill] by the numbers of a
// finished plan. docs/formats.md defines the terms.
package cost

import (
	"cmp"

	"github.com/coplan/coplan/memo"
)

// Formula measures the parts of plans for one valid memo: in cost per second,
// or, if it comes from [Formula.Of], in the units of a resource or of latency.
type Formula struct {
	workload *workload
	// name is what is measured, or "" for the cost.
	name   string
	prices unitPrices
	// provisioned names the terms as cost model 2 does.
	provisioned bool
	// own is set for a resource of the memo's own.
	own bool
	// ownPrices are those of a formula from Plus, as a linked list, which keeps formulas comparable.
	ownPrices *ownPrice
}

type ownPrice struct {
	resource string
	price    float64
	next     *ownPrice
}

// unitPrices weigh what a plan uses.
type unitPrices struct {
	cpuOp, scannedByte, buildOp float64
	// memoryByteSecond is for the time that memory is held, and peakByte for having it at all.
	memoryByteSecond, peakByte, diskByte float64
}

// NewFormula returns the cost per second under a valid memo's cost model.
func NewFormula(m *memo.Memo) *Formula {
	f := &Formula{workload: newWorkload(m), provisioned: m.CostModel == 2}
	f.prices.diskByte = m.Prices.DiskByteSecond
	f.prices.buildOp = m.Prices.CPUOp / cmp.Or(m.HorizonS, memo.DefaultHorizonS)
	if f.provisioned {
		f.prices.cpuOp = m.Prices.ProvisionedCoreSecond / f.workload.opsPerCore
		f.prices.peakByte = m.Prices.ProvisionedMemoryByteSecond
	} else {
		f.prices.cpuOp = m.Prices.CPUOp
		f.prices.scannedByte = m.Prices.ScannedByte
		f.prices.memoryByteSecond = m.Prices.MemoryByteSecond
	}
	return f
}

// Of returns the formula of a resource, of memo.MeanLatency or of memo.WorstLatency.
func (f *Formula) Of(name string) *Formula {
	other := &Formula{workload: f.workload, name: name}
	switch name {
	case memo.MemoryBytes:
		other.prices.peakByte = 1
	case memo.DiskBytes:
		other.prices.diskByte = 1
	case memo.Cores:
		other.prices.cpuOp = 1 / f.workload.opsPerCore
	case memo.MeanLatency, memo.WorstLatency:
	default:
		other.own = true
	}
	return other
}

// For returns the formula at the same prices, for the same memo with other queries.
func (f *Formula) For(m *memo.Memo) *Formula {
	other := *f
	other.workload = newWorkload(m)
	return &other
}

// Plus returns the cost with a price on each unit of a resource, whose formula is given.
func (f *Formula) Plus(price float64, resource *Formula) *Formula {
	sum := *f
	sum.prices.cpuOp += price * resource.prices.cpuOp
	sum.prices.peakByte += price * resource.prices.peakByte
	sum.prices.diskByte += price * resource.prices.diskByte
	if resource.own {
		sum.ownPrices = &ownPrice{resource.name, price, f.ownPrices}
	}
	return &sum
}

// Name is what the formula measures: the argument of Of, or "" for the cost.
func (f *Formula) Name() string { return f.name }

// Own reports whether the formula is of a resource of the memo's own, which only the candidates that name it use.
func (f *Formula) Own() bool { return f.own }

// Demand returns the demand of the query at a position in the memo.
func (f *Formula) Demand(query int) Demand { return f.workload.demands[query] }

// Work is the cost of one execution, apart from a scan's window.
func (f *Formula) Work(c *memo.Candidate) float64 {
	return c.Usage.CPUOps*f.prices.cpuOp + c.Usage.ScannedBytes*f.prices.scannedByte
}

// ScanWork is what covering ms of window adds to one execution of a scan.
func (f *Formula) ScanWork(s *memo.Scan, ms int64) float64 {
	return (s.CPUOpsPerS*f.prices.cpuOp + s.ScannedBytesPerS*f.prices.scannedByte) * seconds(ms)
}

// Held is the cost of the memory that one execution holds, for each ms.
func (f *Formula) Held(c *memo.Candidate) float64 {
	bytes := c.Usage.WorkingBytes
	if c.Keep == memo.KeepEvaluation {
		bytes += c.Usage.StateBytes
	}
	return bytes * f.prices.memoryByteSecond / 1000
}

// Standing is the cost per second of a run that no reader changes: its kept
// state and the building of it, its peak memory, its own resources, and at
// ingestion time its work and working memory.
func (f *Formula) Standing(c *memo.Candidate) Terms {
	var t Terms
	use := &c.Usage
	*f.term(&t.Kept, &t.ProvisionedMemory) += (use.WorkingBytes + use.StateBytes) * f.prices.peakByte
	if c.Keep == memo.KeepAlways {
		t.Kept += use.StateBytes * f.prices.memoryByteSecond
		*f.term(&t.Kept, &t.ProvisionedDisk) += use.DiskBytes * f.prices.diskByte
	}
	if use.BuildCPUOps > 0 && !f.workload.deployed[c.ID] {
		t.Build = use.BuildCPUOps * f.prices.buildOp
	}
	if f.own {
		t.Kept += use.Resources[f.name]
	}
	for own := f.ownPrices; own != nil; own = own.next {
		t.Kept += own.price * use.Resources[own.resource]
	}
	if c.Timing == memo.AtIngestion {
		*f.term(&t.Work, &t.ProvisionedCores) += f.Work(c)
		t.Held = use.WorkingBytes * f.prices.memoryByteSecond
	}
	return t
}

// term chooses where an amount goes: cost model 2 has provisioned terms, and the others usage terms.
func (f *Formula) term(usage, provisioned *float64) *float64 {
	if f.provisioned {
		return provisioned
	}
	return usage
}

// Panes is the cost per second of the panes that cover ms. A chain pays it for
// its far end, and again for its readers' longest span.
func (f *Formula) Panes(p *memo.Panes, ms int64) float64 {
	return p.BytesPerPane * float64(PaneCount(p, ms)) * f.keptByte()
}

// PaneCount is how many panes cover ms.
func PaneCount(p *memo.Panes, ms int64) int64 { return (ms + p.WidthMS - 1) / p.WidthMS }

// Retention is the cost per second of keeping a source's raw data for ms.
func (f *Formula) Retention(s *memo.Source, ms int64) float64 {
	if s.Storage == memo.Disk {
		return s.BytesPerSecond * seconds(ms) * f.prices.diskByte
	}
	return s.BytesPerSecond * seconds(ms) * f.keptByte()
}

// keptByte is the price of a byte that is always in memory.
func (f *Formula) keptByte() float64 { return f.prices.memoryByteSecond + f.prices.peakByte }

// Wait is the weight of each ms of a query's latency: its share of all runs in the
// mean latency, and 0 in every other formula.
func (f *Formula) Wait(query int) float64 {
	if f.name != memo.MeanLatency || f.workload.perSecond == 0 {
		return 0
	}
	return f.Demand(query).PerSecond / f.workload.perSecond
}

func seconds(ms int64) float64 { return float64(ms) / 1000 }
