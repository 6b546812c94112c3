package recording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// option is a way to get a site's value from recorded results.
type option struct {
	text string
	// results are those read, a stamp after its result.
	results []*result
	// reassociates is set if it adds the same numbers in another order.
	reassociates bool
	// widens is set if it depends on more series than its rule selects.
	widens bool
	// window is set if it is approximate.
	window *Window
	work   estimate.Work
}

// offer gives every site its options, proposing results on the way.
func (s *scope) offer() {
	sites := slices.DeleteFunc(s.sites(), func(at *site) bool { return at.reader.pinned })
	s.proposeRepeats(sites)
	s.proposeWider(sites)
	if s.reach == withinGroups {
		// A long window is approximate anyway, so the order of rules is nothing to it.
		for _, at := range s.sites() {
			s.offerPanes(at)
		}
	}
	for _, at := range sites {
		s.offerReads(at)
	}
	s.dropUnshared()
	// A result for dashboards runs on another schedule than its readers, and one
	// for other groups must not be older than they accept: both read raw data.
	if s.reach == withinGroups || s.reach == asIfMerged {
		s.offerToDefinitions()
	}
	s.withdrawUnsafe()
	s.widenOnce()
}

func (s *scope) sites() (all []*site) {
	for _, rd := range s.readers {
		all = append(all, rd.all...)
	}
	return all
}

// leastReaders is how many sites must be able to read a new result. A panel
// runs more often than a rule, so one is enough.
func (s *scope) leastReaders() int {
	if s.reach == fromDashboards {
		return 1
	}
	return 2
}

func (s *scope) offerReads(at *site) {
	sources := s.byKey[at.key]
	if at.view != nil {
		sources = s.family[at.view.family]
	}
	for _, res := range sources {
		if res.def == at.reader {
			continue
		}
		if o := s.derive(at, res); o != nil {
			s.addOption(at, o)
		}
	}
}

// derive returns how a site would read a result, or nil if it cannot.
func (s *scope) derive(at *site, res *result) *option {
	// A sum of whole numbers is the same in any order.
	whole := at.view != nil && (at.view.op == parser.COUNT || at.view.op == parser.GROUP)
	o := &option{results: []*result{res}, reassociates: at.around.summed && !whole && !at.shape.key.Empty()}
	var extra []*labels.Matcher
	var rollUp parser.ItemType
	if at.key != res.key {
		if at.view == nil || res.view == nil {
			return nil
		}
		var ok bool
		if extra, ok = at.view.beyond(res.view.filter); !ok || !res.view.kept.Covers(at.view.needs(extra)) {
			return nil
		}
		if !at.view.kept.Covers(res.view.kept) {
			if rollUp, ok = canon.RollUp[at.view.op]; !ok {
				return nil
			}
		}
	}
	if s.reach != fromDashboards {
		o.widens = len(extra) > 0 && !at.reader.selectsAll(res.view)
		if o.widens && s.muchWider(res.view, at.view) {
			at.reader.leave("a result that selects more series could fail where it does not; --stats may show that they are few")
			return nil
		} else if s.stampOf(res, at.reader) == nil {
			return nil
		}
		o.results = append(o.results, res.stamp)
	}
	series := res.sinceStamp(res.selector(extra))
	if rollUp == 0 {
		o.text = at.fitted(res.stripped(series))
		return o
	}
	o.text = at.view.kept.Aggregate(rollUp, series).String()
	// A label that is matched to one value leaves nothing to add up.
	fixed := slices.DeleteFunc(slices.Clone(at.view.filter),
		func(m *labels.Matcher) bool { return m.Type != labels.MatchEqual })
	o.reassociates = o.reassociates || at.view.op == parser.SUM && !at.view.needs(fixed).Covers(res.view.kept)
	return o
}

// maxWidening is how many times its own series a rule may come to depend on.
const maxWidening = 2

// selectsAll reports whether the reader itself reads all that a view does.
func (rd *reader) selectsAll(v *view) bool {
	return slices.ContainsFunc(rd.all, func(own *site) bool {
		return own.view != nil && own.view.family == v.family && v.selector().Within(own.view.selector())
	})
}

// muchWider reports whether one view could exceed a server's limits where the
// other does not. Guessed sizes prove nothing.
func (s *scope) muchWider(wide, narrow *view) bool {
	most, least := s.Options.facts.About(wide.selector()).Series, s.Options.facts.Within(narrow.selector()).Series
	return most == 0 || most > maxWidening*least
}

// widenOnce keeps widenings from multiplying along a chain of rules: a result
// that may be read by a narrower rule reads nothing wider itself.
func (s *scope) widenOnce() {
	for _, at := range slices.Backward(s.sites()) {
		if res := at.reader.defines; res != nil && (!res.exists || s.reliedOn[res.name]) {
			at.options = slices.DeleteFunc(at.options, func(o *option) bool { return o.widens })
		}
		for _, o := range at.options {
			if o.widens {
				s.reliedOn[o.results[0].name] = true
			}
		}
	}
}

// addOption keeps an option that costs less than the site itself.
func (s *scope) addOption(at *site, o *option) {
	at.isPlaced = at.isPlaced || at.placed()
	e, err := workload.ParseExpr(o.text)
	if err != nil || !at.isPlaced {
		return
	}
	o.work = s.work(at.reader, e)
	if at.reader.cpu(o.work) < at.reader.cpu(at.work) {
		at.options = append(at.options, o)
	} else if o.window != nil {
		// Panes come narrowest first, so this ends up naming the widest.
		at.reader.obstacle = fmt.Sprintf("reading panes of up to %s would be no cheaper than reading its samples",
			model.Duration(o.window.Pane))
	}
}

func (s *scope) dropUnshared() {
	readers := map[*result]int{}
	for _, at := range s.sites() {
		for _, o := range at.options {
			for _, res := range o.results {
				readers[res]++
				if o.window != nil {
					readers[res] = s.leastReaders()
				}
			}
		}
	}
	unshared := func(res *result) bool { return !res.exists && readers[res] < s.leastReaders() }
	for _, at := range s.sites() {
		at.options = slices.DeleteFunc(at.options, func(o *option) bool { return unshared(o.results[0]) })
	}
	kept := slices.DeleteFunc(s.results, unshared)
	s.results, s.byKey, s.family = nil, map[string][]*result{}, map[string][]*result{}
	for _, res := range kept {
		s.index(res)
	}
}

// offerToDefinitions lets new results be computed from one another. A site
// reads only what is smaller, wider or finer than it, so there is no cycle.
func (s *scope) offerToDefinitions() {
	for _, res := range s.results {
		if !res.exists {
			s.addReader(res.def)
			for _, at := range res.def.all {
				s.offerReads(at)
			}
		}
	}
}

// withdrawUnsafe takes back the options that would read a rule before it has
// run, reorder a sum whose last bit matters, or make stale results staler.
func (s *scope) withdrawUnsafe() {
	fragile := func(at *site) bool {
		return at.around.fragile || at.reader.defines != nil && s.fragile[at.reader.defines.name]
	}
	sites := s.sites()
	for changed := true; changed; {
		changed = false
		for _, at := range sites {
			for _, o := range at.options {
				for _, res := range o.results {
					if fragile(at) && !o.reassociates && !s.fragile[res.name] {
						s.fragile[res.name], changed = true, true
					}
					if !res.exists && at.reader.position < res.def.position {
						res.def.position, changed = at.reader.position, true
					}
					if s.reach == acrossGroups && res.exists && res.def.position < at.reader.position {
						s.crossed[res.name] = true
					}
				}
			}
		}
	}
	for _, at := range sites {
		at.options = slices.DeleteFunc(at.options, func(o *option) bool {
			late := func(res *result) bool { return res.exists && res.def.position >= at.reader.position }
			if o.reassociates && fragile(at) {
				at.reader.leave("sharing would add in another order, and the last digit matters here")
				return true
			}
			return slices.ContainsFunc(o.results, late) || s.reach == acrossGroups && s.compounds(at)
		})
	}
}

// compounds reports whether a stale read at the site could follow or precede another.
func (s *scope) compounds(at *site) bool {
	recorded := func(name string) bool { return len(s.writers[name]) > 0 }
	return at.reader.defines != nil && s.crossed[at.reader.defines.name] || slices.ContainsFunc(metrics(at.expr), recorded)
}

func baseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }
