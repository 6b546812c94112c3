package verify

import (
	"context"
	"slices"
	"time"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
)

// On healthy data most alerts are silent, which proves nothing. So all rules
// run in a few other scenarios too, and each that is still empty gets the first
// of many in which it is not.
const (
	scenariosForAll     = 3
	scenarioEvaluations = 6
	// samplesToSearch ends the search early for a rule that reads a lot.
	samplesToSearch = 1_000_000
)

func (t *trial) explore(ctx context.Context) {
	probes, read := map[int]deployment{}, map[int]int64{}
	for scenario := uint64(1); scenario <= t.Scenarios && t.err == nil; scenario++ {
		s := t.scenario(scenario)
		var checks []int
		for i := range t.checks {
			switch {
			case t.windows[i] != nil:
			case scenario <= scenariosForAll:
				checks = append(checks, i)
			case !t.tallies[i].exercised && read[i] < samplesToSearch:
				if probes[i] == nil {
					probes[i] = t.before.needed(i)
				}
				out := t.probe(ctx, s, probes[i], i)
				read[i] += out.read
				if slices.ContainsFunc(out.answers[i], func(a answer) bool { return len(a.series) > 0 }) {
					checks = append(checks, i)
				}
			}
		}
		t.compareIn(ctx, s, checks)
	}
}

func (t *trial) scenario(n uint64) server {
	from := epoch.Add(time.Duration(n) * 7 * time.Hour) // Some rules ask for the hour or the day.
	to := from.Add(scenarioEvaluations * t.interval())
	data := t.generate(t.schema, n, from, to)
	data.Start = from.Add(-t.scenarioHistory).UnixMilli()
	return server{raw: data, recorded: memstore.New(), from: from, to: to, aligned: true}
}

// probe runs just long enough for a check's rule to have its inputs.
func (t *trial) probe(ctx context.Context, s server, d deployment, check int) *transcript {
	own := slices.IndexFunc(d, func(r *rule) bool { return r.check == check })
	s.to = s.from.Add(time.Millisecond)
	if own < len(d)-1 {
		s.to = s.to.Add(d[own].group.every) // What it reads is written after it.
	}
	return t.run(ctx, s, d)
}

func (t *trial) compareIn(ctx context.Context, s server, checks []int) {
	// A rewritten rule may read an existing one that the original did not, and the other way round.
	for known := 0; known != len(checks); {
		known = len(checks)
		for _, r := range slices.Concat(t.before.needed(checks...), t.after.needed(checks...)) {
			if r.check >= 0 && !slices.Contains(checks, r.check) {
				checks = append(checks, r.check)
			}
		}
	}
	before, after := t.run(ctx, s, t.before.needed(checks...)), t.run(ctx, s, t.after.needed(checks...))
	for _, i := range checks {
		// A scenario records no past, so panes are cold.
		if !t.approximate[i] {
			t.tallies[i].add(before.answers[i], after.answers[i])
		}
	}
}
