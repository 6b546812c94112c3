package formulation

import (
	"context"
	"fmt"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
)

// Segment is a stretch of time that a scan covers only for some readers.
type Segment struct {
	MS int64

	window memo.Window
	on     lp.Var
	// depends is, by user of the scan, 1 if the segment is covered and the
	// query depends on the scan.
	depends []lp.Var
}

func (m *Model) addWindows(ctx context.Context) error {
	for _, r := range m.Runs {
		if r.Scan == nil {
			continue
		}
		if err := m.scanWindow(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// scanWindow is the scan window of row 10: from the least near end to the
// greatest far end of its readers, cut at every end that a reader may ask for.
//
//	covered[s] ≥ the asks that hold s
//	covered[s] ≥ (an ask lies before s) + (an ask lies after s) − 1
func (m *Model) scanWindow(ctx context.Context, r *Run) error {
	var ends []int64
	for _, a := range r.Asks {
		ends = append(ends, a.OffsetMS, a.FarMS())
	}
	slices.Sort(ends)
	ends = slices.Compact(ends)
	name := m.RunName("scan_window", r, nil)
	// Each segment has rows for each ask, so this is where a model can be far
	// larger than its space.
	if m.opts.MaxRows > 0 && m.LP.NumRows()+3*len(ends)*len(r.Asks) > m.opts.MaxRows {
		return fmt.Errorf("%w: scan %q has too many different windows", contexts.ErrTooLarge, r.ID)
	}
	for i := 1; i < len(ends) && ctx.Err() == nil; i++ {
		s := &Segment{MS: ends[i] - ends[i-1], window: memo.Window{OffsetMS: ends[i-1], WidthMS: ends[i] - ends[i-1]}}
		if !slices.ContainsFunc(r.Asks, func(a Ask) bool { return !s.within(a) }) {
			r.BaseMS += s.MS
			continue
		}
		var between lp.Expr
		older := func(a Ask) bool { return a.OffsetMS >= ends[i] }
		newer := func(a Ask) bool { return a.FarMS() <= ends[i-1] }
		straddled := slices.ContainsFunc(r.Asks, older) && slices.ContainsFunc(r.Asks, newer)
		if straddled {
			between = lp.Sum(m.Asked(name, r.Asks, older), m.Asked(name, r.Asks, newer), lp.Const(-1))
		}
		s.on = m.LP.Continuous(name, 0, 1)
		if m.cover(name, s.on, r.Asks, s.within); straddled {
			m.LP.GE(name, s.on, between)
		}
		r.Segments = append(r.Segments, s)
	}
	own := map[*Query][]Ask{}
	for _, a := range r.Asks {
		own[a.query] = append(own[a.query], a)
	}
	if err := Each(ctx, r.Segments, func(s *Segment) { m.dependOnSegment(r, s, own) }); err != nil {
		return err
	}
	return ctx.Err()
}

func (s *Segment) within(a Ask) bool {
	return a.OffsetMS <= s.window.OffsetMS && s.window.FarMS() <= a.FarMS()
}

// dependOnSegment makes each user of a shared scan pay for the whole window,
// whoever asked for it.
//
//	D[q,s] ≥ covered[s] + D[q,scan] − x[m],  D[q,s] ≥ q's own asks for s
func (m *Model) dependOnSegment(r *Run, s *Segment, own map[*Query][]Ask) {
	if len(r.Users) == 1 || m.Plain {
		s.depends = []lp.Var{s.on}
		return
	}
	for _, u := range r.Users {
		name := m.RunName("waits_for_scan", r, u.Query)
		d := m.LP.Continuous(name, 0, 1)
		m.LP.GE(name, d.Plus(r.owner.on), s.on.Plus(m.Depends(u)))
		m.cover(name, d, own[u.Query], s.within)
		s.depends = append(s.depends, d)
	}
}

// Asked returns a variable that is at least 1 while one of the chosen asks holds.
func (m *Model) Asked(name string, asks []Ask, chosen func(Ask) bool) lp.Var {
	if i := slices.IndexFunc(asks, chosen); i >= 0 && !slices.ContainsFunc(asks[i+1:], chosen) {
		return asks[i].When
	}
	y := m.LP.Continuous(name, 0, 1)
	m.cover(name, y, asks, chosen)
	return y
}

// cover holds y above the chosen asks. Those of one asker add up.
func (m *Model) cover(name string, y lp.Var, asks []Ask, chosen func(Ask) bool) {
	var rows gateRows
	for _, a := range asks {
		if chosen(a) {
			rows.add(y, a.asker, a.When)
		}
	}
	rows.write(m.LP, name)
}
