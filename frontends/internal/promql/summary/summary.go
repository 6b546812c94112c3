// Package summary holds the states that plans keep in place of samples: exact
// sums, counts, extremes and counters, and sketches.
package summary

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
)

// State summarizes float samples.
type State interface {
	// Add takes points of one series, in time order and with no staleness marker.
	Add(series labels.Labels, points []memstore.Point) error
	// Merge takes in a state of the same family and size, and leaves it as it is.
	// A counter's must be later in time.
	Merge(other State) error
	// Encode appends the state, for [Decode].
	Encode(to []byte) ([]byte, error)

	decode(from *Decoder) error
}

// Exact is a state that gives a range function's value.
type Exact interface {
	State
	// Value is that of the function over the window (from, to], if it has one.
	Value(function string, from, to int64) (float64, bool)
}

// New returns an empty state.
func New(spec planner.State) (State, error) {
	switch spec.Family {
	case planner.Sum:
		return &sum{}, nil
	case planner.Count:
		return &count{}, nil
	case planner.Min, planner.Max:
		return &extreme{value: math.NaN(), max: spec.Family == planner.Max}, nil
	case planner.Counter:
		return &counter{}, nil
	case planner.KLL:
		return newKLL(spec.K)
	case planner.DDSketch:
		return newDDSketch(spec.Alpha)
	case planner.CountMin:
		return newTop(spec)
	}
	return nil, fmt.Errorf("there is no state %q", spec.Family)
}

// Decode reads a state that was made from the same spec.
func Decode(spec planner.State, from *Decoder) (State, error) {
	s, err := New(spec)
	if err != nil {
		return nil, err
	}
	return s, errors.Join(s.decode(from), from.Err())
}

var errMismatch = errors.New("states of different families cannot be merged")

// Decoder reads what the Append functions wrote. After its first error it gives zeros.
type Decoder struct {
	rest []byte
	err  error
}

// NewDecoder reads from data.
func NewDecoder(data []byte) *Decoder { return &Decoder{rest: data} }

// Err is the first error.
func (d *Decoder) Err() error { return d.err }

// AppendInt appends an integer.
func AppendInt(to []byte, n int64) []byte { return binary.LittleEndian.AppendUint64(to, uint64(n)) }

// AppendFloats appends numbers, bit for bit.
func AppendFloats(to []byte, values ...float64) []byte {
	for _, v := range values {
		to = binary.LittleEndian.AppendUint64(to, math.Float64bits(v))
	}
	return to
}

// AppendBytes appends data and its length.
func AppendBytes[T string | []byte](to []byte, data T) []byte {
	return append(AppendInt(to, int64(len(data))), data...)
}

// AppendLabels appends a set of labels.
func AppendLabels(to []byte, ls labels.Labels) []byte {
	to = AppendInt(to, int64(ls.Len()))
	ls.Range(func(l labels.Label) { to = AppendBytes(AppendBytes(to, l.Name), l.Value) })
	return to
}

func (d *Decoder) take(n int) []byte {
	if n > len(d.rest) {
		d.rest, d.err = nil, errors.New("a stored record is cut short")
		return make([]byte, n)
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

// Int reads an integer.
func (d *Decoder) Int() int64 { return int64(binary.LittleEndian.Uint64(d.take(8))) }

// Float reads a number.
func (d *Decoder) Float() float64 { return math.Float64frombits(uint64(d.Int())) }

// Len reads the number of things that follow, each of at least a byte.
func (d *Decoder) Len() int {
	n := d.Int()
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.err = nil, errors.New("a stored record has a wrong length")
		return 0
	}
	return int(n)
}

// Bytes reads data, without copying it.
func (d *Decoder) Bytes() []byte { return d.take(d.Len()) }

// Labels reads a set of labels.
func (d *Decoder) Labels() labels.Labels {
	n := d.Len()
	b := labels.NewScratchBuilder(n)
	for range n {
		b.Add(string(d.Bytes()), string(d.Bytes()))
	}
	return b.Labels()
}
