package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/memo"
)

// summary is a state of one size over one stream.
type summary struct {
	stream
	State
	// states is how many are kept: one for each series or group.
	states float64
	needs  []string
}

// subject says what is summarised, whatever the size.
func (s summary) subject() string {
	text := s.Family.name() + " of " + s.selector.String()
	if s.Counts {
		text += " (counting samples)"
	}
	if s.Item != nil {
		text += " ranked " + s.Item.String()
	}
	if s.Grouping != nil {
		text += ", " + s.Grouping.String()
	}
	return text
}

// over returns how many states hold a sample within a time, and the bytes of each.
func (s summary) over(ms int64) (states, bytes float64) {
	samples := s.series.PerSecond() * float64(ms) / 1000
	states = min(s.states, samples)
	return states, stateBytes(s.State, samples/states, s.series.Spread, s.series.NonNegative)
}

// paneUse is one query's wish to merge a window from panes.
type paneUse struct {
	*query
	window memo.Window
	// own is set if the summary is the smallest that serves this use.
	own bool
}

// lattice is the widest pane whose edges fall on both ends of every evaluation's window.
func (u paneUse) lattice() int64 { return gcd(u.grid, u.window.WidthMS, u.window.OffsetMS) }

// chain is the candidates that keep one summary in panes of one width and phase.
type chain struct {
	group      *group
	candidates []*candidate
	widthMS    int64
	phaseMS    int64
	users      queries
}

// chains adds the pane chains worth having for these uses of a summary.
func (b *builder) chains(s summary, uses []paneUse) []*chain {
	if s.late { // a pane would close before its last sample is written
		return nil
	}
	var clocks buckets[int64, paneUse]
	for _, u := range uses {
		if u.grid > 0 && !u.AdHoc {
			clocks.add(u.origin, u)
		}
	}
	var all []*chain
	for origin, uses := range clocks.all {
		byWidth := map[int64]*chain{}
		add := func(width int64, c *candidate, name, label string, work float64) {
			if byWidth[width] == nil {
				key := fmt.Sprintf("panes %s%s %d on %s", s.subject(), s.scope, width, uses[0].Schedule.Clock)
				g, _ := b.group(key, s.subject()+", in "+human.Span(width)+" panes")
				byWidth[width] = &chain{group: g, widthMS: width, phaseMS: origin % width}
				all = append(all, byWidth[width])
			}
			byWidth[width].add(b, s, c, name, label, work)
		}
		// What a rule has just recorded is there for the next rule, but not yet in a view.
		if !b.NoIngestion && !s.recorded {
			for _, width := range b.widths(uses) {
				c, work := b.view(s, width, origin, uses)
				add(width, c, s.slug(), "kept as data arrives", work)
			}
		}
		for _, batch := range b.keptBatches(uses).all {
			for _, width := range b.widths(batch) {
				c, work := b.kept(s, width, batch)
				add(width, c, s.slug()+"-kept"+batch[0].batchSuffix(), "kept across evaluations", work)
			}
		}
	}
	return all
}

func (ch *chain) add(b *builder, s summary, c *candidate, name, label string, work float64) {
	states, bytes := s.over(ch.widthMS)
	c.Keep, c.enforced = memo.KeepAlways, true
	c.Panes = &memo.Panes{WidthMS: ch.widthMS, BytesPerPane: tidy(states * bytes)}
	c.op = Op{Kind: Panes, Selector: s.selector, State: s.State, PaneMS: ch.widthMS, PanePhaseMS: ch.phaseMS}
	c.inputs[0].needs = s.needs
	if s.Grouping != nil {
		label = s.Grouping.String() + ", " + label
	}
	label = s.String() + " " + label
	ch.candidates = append(ch.candidates, b.add(ch.group, name, label, work, c))
	ch.users = ch.users.with(c.only...)
	if s.series.Type == "" {
		b.sizes.Assume(estimate.FloatSamples, s.selector.Metric())
	}
}

// fillWork is the time to put a stretch of data into panes.
func (b *builder) fillWork(s summary, widthMS, ms int64) float64 {
	costs := b.stateCosts(s.State)
	states, _ := s.over(widthMS)
	return s.series.PerSecond()*float64(ms)/1000*costs.Insert + float64(ms)/float64(widthMS)*states*costs.Seal
}

// view is a chain that is filled at ingestion time.
func (b *builder) view(s summary, widthMS, origin int64, uses []paneUse) (*candidate, float64) {
	c := &candidate{inputs: []input{b.arrivals(s.stream)}, only: usersAt(widthMS, uses)}
	c.Timing, c.Refresh = memo.AtIngestion, &memo.Refresh{WidthMS: widthMS, PhaseMS: origin % widthMS}
	states, bytes := s.over(widthMS)
	c.Usage.WorkingBytes = tidy(states * bytes) // the open pane
	return c, b.fillWork(s, widthMS, 1000)
}

// kept is a chain to which each evaluation of one schedule adds the samples since the last.
func (b *builder) kept(s summary, widthMS int64, uses []paneUse) (*candidate, float64) {
	every := uses[0].schedule.EveryMS
	in := b.samples(read{stream: s.stream, window: memo.Window{WidthMS: every}}, nil)
	return &candidate{inputs: []input{in}, only: usersAt(widthMS, uses)}, b.fillWork(s, widthMS, every)
}

// keptBatches groups by schedule the uses that gain from keeping panes across
// evaluations: instant queries whose windows overlap from one to the next.
func (b *builder) keptBatches(uses []paneUse) *buckets[int, paneUse] {
	var batches buckets[int, paneUse]
	for _, u := range uses {
		if !b.NoKeptState && !b.NoRawData && u.schedule.StepMS == 0 && u.window.FarMS() > u.schedule.EveryMS {
			batches.add(u.batch, u)
		}
	}
	return &batches
}

func usersAt(widthMS int64, uses []paneUse) queries {
	users := queries{}
	for _, u := range uses {
		if u.lattice()%widthMS == 0 {
			users = users.with(u.index)
		}
	}
	return users
}

// widths is the closure of the uses' lattices under gcd: any other width serves
// the same readers as a wider one, at more cost. A width is left out if all its
// readers could do with a smaller summary.
func (b *builder) widths(uses []paneUse) []int64 {
	closure, own := map[int64]bool{}, map[int64]bool{}
	for _, u := range uses {
		lattice := u.lattice()
		own[lattice] = own[lattice] || u.own
		if closure[lattice] {
			continue
		}
		for _, width := range slices.Collect(maps.Keys(closure)) {
			closure[gcd(width, lattice)] = true
		}
		closure[lattice] = true
		for width := int64(1000); b.AllDivisors && width < lattice; width += 1000 {
			if lattice%width == 0 {
				closure[width] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(closure)), func(width int64) bool {
		for lattice, wanted := range own {
			if wanted && lattice%width == 0 {
				return false
			}
		}
		return true
	})
}

// merge starts a candidate that merges a window of the chain, and returns its
// work. It is nil if the chain serves none of the users with that window.
func (b *builder) merge(ch *chain, s summary, window memo.Window, users queries) (c *candidate, label string, work float64) {
	only := users.where(ch.users.has)
	if len(only) == 0 || gcd(window.WidthMS, window.OffsetMS)%ch.widthMS != 0 {
		return nil, "", 0
	}
	costs, panes := b.stateCosts(s.State), window.WidthMS/ch.widthMS
	states, bytes := s.over(ch.widthMS)
	c = &candidate{
		op: Op{Kind: Merge, Selector: s.selector, State: s.State, Window: window, PaneMS: ch.widthMS,
			PanePhaseMS: ch.phaseMS},
		inputs: []input{{group: ch.group, from: ch.candidates, window: &window}},
		only:   only,
	}
	label = fmt.Sprintf("merge %d panes of %s", panes, human.Span(ch.widthMS))
	if panes == 1 {
		label = "read one pane of " + human.Span(ch.widthMS)
	}
	return c, label, float64(panes) * states * (costs.Merge + bytes*costs.MergeByte)
}

func (b *builder) paneUses(users queries, window memo.Window, own func(int) bool) []paneUse {
	uses := make([]paneUse, len(users))
	for i, q := range users {
		uses[i] = paneUse{b.queries[q], window, own == nil || own(q)}
	}
	return uses
}
