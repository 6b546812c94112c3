package mpsfile

import (
	"cmp"
	"errors"
	"io"
	"math"
	"strconv"

	"github.com/coplan/coplan/lp"
)

// output is what both writers work from.
type output struct {
	p          *lp.Problem
	vars, rows []string

	w   io.Writer
	buf []byte
	err error
}

const flushAt = 1 << 16

func newOutput(w io.Writer, p *lp.Problem) (*output, error) {
	if p == nil {
		return nil, errors.New("there is no problem to write")
	}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	// glpsol refuses fractional bounds on an integer, and most readers crossed ones.
	if p = p.WholeBounds(); p.IsMIP() {
		if err := p.Validate(); err != nil {
			return nil, err
		}
	}
	rows := make(chan []string)
	go func() { rows <- rowNames(p) }()
	vars := VarNames(p)
	return &output{p: p, vars: vars, rows: <-rows, w: w, buf: make([]byte, 0, flushAt+1024)}, nil
}

func (o *output) text(parts ...string) {
	for _, s := range parts {
		o.buf = append(o.buf, s...)
	}
}

// number writes the shortest digits that read back as x exactly.
func (o *output) number(x float64) {
	if math.Abs(x) < 1e15 && x == math.Trunc(x) {
		o.buf = strconv.AppendInt(o.buf, int64(x), 10)
	} else {
		o.buf = strconv.AppendFloat(o.buf, x, 'g', -1, 64)
	}
}

func (o *output) line(parts ...string) {
	o.text(parts...)
	if o.buf = append(o.buf, '\n'); len(o.buf) >= flushAt {
		o.flush()
	}
}

// valueLine writes a line that ends in a number.
func (o *output) valueLine(x float64, parts ...string) {
	o.text(parts...)
	o.number(x)
	o.line()
}

func (o *output) flush() {
	if o.err == nil {
		_, o.err = o.w.Write(o.buf)
	}
	o.buf = o.buf[:0]
}

func title(p *lp.Problem) string { return cmp.Or(clean(p.Name), "model") }

// scale is the problem's, or 1 for one that was filled in by hand without.
func (o *output) scale() float64 { return cmp.Or(o.p.Scale, 1) }

// hasConstant reports whether the file needs the column that carries the
// objective's constant. Some readers refuse a file with no column at all.
func (o *output) hasConstant() bool { return o.p.Offset != 0 || o.p.NumVars() == 0 }
