package analysis

import (
	"context"
	"encoding/binary"
	"hash"
	"math"

	"github.com/coplan/coplan/memo"
)

// edition must change with the meaning of a memo, or after a fault in a bound: it voids all earlier proofs.
const edition = "2"

// fingerprinter hashes all that decides which of a region's plans are legal, and what they cost.
// It is written out because reflection would take much of the time that reuse saves.
type fingerprinter struct {
	*memo.Index
	// numbers counts, from 1, the inputs of each region in the order that they are met.
	numbers []int32
	inputs  int32

	hash   hash.Hash
	buffer []byte
}

func (f *fingerprinter) region(ctx context.Context, r *region) {
	p := f.Prices
	f.texts(edition)
	f.flag(f.ErrorBudget == memo.Sum)
	f.wholes(int64(f.CostModel), int64(len(r.queries)))
	f.amounts(f.HorizonS, f.CPUOpsPerCoreSecond)
	f.amounts(p.CPUOp, p.ScannedByte, p.MemoryByteSecond, p.DiskByteSecond, p.ProvisionedMemoryByteSecond, p.ProvisionedCoreSecond)
	for _, q := range r.queries {
		f.query(&f.Queries[q])
		f.read(f.Outputs[q])
	}
	for _, g := range r.groups {
		if ctx.Err() != nil {
			return
		}
		f.texts(f.Groups[g].ID)
		f.wholes(int64(f.First[g+1] - f.First[g]))
		for k := f.First[g]; k < f.First[g+1]; k++ {
			c := &f.Candidates[k]
			f.candidate(c)
			f.read(c.In)
			if c.Usage.BuildCPUOps > 0 {
				r.toBuild = append(r.toBuild, k)
			}
		}
		f.flush()
	}
	f.flush()
	r.fingerprint = f.hash.Sum(nil)
}

func (f *fingerprinter) query(q *memo.Query) {
	s := q.Schedule
	f.wholes(s.EveryMS, s.PhaseMS, s.StepMS, s.SpanMS, int64(len(q.Outputs)))
	for _, optional := range []*float64{s.PerSecond, s.Times, q.MaxLatencyMS} {
		if f.flag(optional != nil) {
			f.amounts(*optional)
		}
	}
	if f.flag(q.Accuracy != nil) {
		f.amounts(q.Accuracy.MaxError, q.Accuracy.FailureProbability)
	}
	for _, o := range q.Outputs {
		f.texts(o.ID)
	}
}

func (f *fingerprinter) candidate(c *memo.IndexedCandidate) {
	u := &c.Usage
	f.texts(c.ID, string(c.Timing), string(c.Keep))
	f.amounts(u.CPUOps, u.ScannedBytes, u.LatencyMS, u.WorkingBytes, u.StateBytes, u.DiskBytes, u.BuildCPUOps, c.CompactionMS)
	if f.flag(c.Refresh != nil) {
		f.wholes(c.Refresh.WidthMS, c.Refresh.PhaseMS)
	}
	if f.flag(c.Scan != nil) {
		source := &f.Sources[c.Source]
		f.texts(source.ID, string(source.Storage))
		f.amounts(source.BytesPerSecond, c.Scan.CPUOpsPerS, c.Scan.ScannedBytesPerS, c.Scan.LatencyMSPerS)
	}
	if f.flag(c.Panes != nil) {
		f.wholes(c.Panes.WidthMS)
		f.amounts(c.Panes.BytesPerPane)
	}
	if f.flag(c.Error != nil) {
		f.texts(c.Error.Kind)
		f.amounts(c.Error.Bound, c.Error.FailureProbability)
	}
	f.readers(&c.Readers)
}

func (f *fingerprinter) readers(r *memo.Readers) {
	f.wholes(int64(r.MinimumQueries), int64(len(r.AllowedOutputs)), int64(len(r.IncompatibleOutputs)))
	f.flag(r.HighestShared)
	f.flag(r.AllowedOutputs != nil)
	f.texts(r.AllowedOutputs...)
	for _, pair := range r.IncompatibleOutputs {
		f.texts(pair[0], pair[1])
	}
}

// read spells an input out only the first time.
func (f *fingerprinter) read(inputs []int32) {
	f.wholes(int64(len(inputs)))
	for _, input := range inputs {
		f.wholes(int64(f.numbers[input]))
		if f.numbers[input] > 0 {
			continue
		}
		f.inputs++
		f.numbers[input] = f.inputs
		in := &f.Inputs[input]
		f.texts(f.Groups[in.Group].ID)
		f.wholes(in.Window.OffsetMS, in.Window.WidthMS, int64(len(in.Unbounded)), int64(len(in.From)))
		f.texts(in.Unbounded...)
		for _, candidate := range in.From {
			f.wholes(int64(candidate - f.First[in.Group]))
		}
	}
}

func (f *fingerprinter) flag(set bool) bool {
	var b byte
	if set {
		b = 1
	}
	f.buffer = append(f.buffer, b)
	return set
}

func (f *fingerprinter) wholes(values ...int64) {
	for _, value := range values {
		f.buffer = binary.AppendVarint(f.buffer, value)
	}
}

func (f *fingerprinter) amounts(values ...float64) {
	for _, value := range values {
		if f.flag(value != 0) {
			f.buffer = binary.LittleEndian.AppendUint64(f.buffer, math.Float64bits(value))
		}
	}
}

func (f *fingerprinter) texts(values ...string) {
	for _, value := range values {
		f.wholes(int64(len(value)))
		f.buffer = append(f.buffer, value...)
	}
}

func (f *fingerprinter) flush() {
	f.hash.Write(f.buffer)
	f.buffer = f.buffer[:0]
}
