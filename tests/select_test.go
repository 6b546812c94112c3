package tests_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/testenv"
)

var approx = cmpopts.EquateApprox(1e-9, 0)

// parse reads a memo from its groups and queries. Every price is 1, and a
// second of source "s" is 10 bytes.
func parse(t testing.TB, groups string, queries ...string) *memo.Memo {
	t.Helper()
	m, err := memo.Read(strings.NewReader(fmt.Sprintf(`{"format": "coplan-memo/1",
		"prices": {"cpu_op": 1, "scanned_byte": 1, "memory_byte_second": 1, "disk_byte_second": 1, "request": 1},
		"sources": [{"id": "s", "bytes_per_second": 10}], "groups": [%s], "queries": [%s]}`, groups, strings.Join(queries, ","))))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// query runs once a second unless more says otherwise; output is a group's id
// and any further keys of the output.
func query(id, output, more string) string {
	if !strings.Contains(more, "schedule") {
		more += `, "schedule": {"every_ms": 1000}`
	}
	return fmt.Sprintf(`{"id": %q, "outputs": [{"id": "%s.out", "group": %s}]%s}`, id, id, output, more)
}

// eachFormulation selects with both formulations, and wants a proof of each.
func eachFormulation(t *testing.T, m *memo.Memo, check func(t *testing.T, s *coplan.Selection)) {
	t.Helper()
	for _, f := range []coplan.Formulation{coplan.Flow, coplan.Plain} {
		t.Run(string(f), func(t *testing.T) {
			s, err := coplan.Select(t.Context(), m, coplan.Options{Solver: testenv.Solver(t, ""), Formulation: f})
			if err != nil {
				t.Fatal(err)
			}
			if s.Status != coplan.Optimal {
				t.Errorf("status %s", s.Status)
			}
			check(t, s)
		})
	}
}

// runs lists a plan's nodes as candidate@context.
func runs(s *coplan.Selection) []string {
	var list []string
	for _, n := range s.Nodes {
		list = append(list, n.Candidate+"@"+n.Context.ID)
	}
	return list
}

func twoSketches(width int) string {
	return fmt.Sprintf(`{"id": "in", "candidates": [{"id": "ingest", "timing": "ingestion", "usage": {"cpu_ops": 100}}]},
		{"id": "kll", "candidates": [
			{"id": "small", "timing": "ingestion", "keep": "always", "inputs": [{"group": "in"}], "refresh": {"width_ms": 10000},
			 "usage": {"cpu_ops": 1}, "error": {"kind": "rank", "bound": 0.04}},
			{"id": "large", "timing": "ingestion", "keep": "always", "inputs": [{"group": "in"}], "refresh": {"width_ms": %d},
			 "usage": {"cpu_ops": 2}, "error": {"kind": "rank", "bound": 0.01}}]},
		{"id": "p", "candidates": [
			{"id": "read-small", "inputs": [{"group": "kll", "from": ["small"]}], "usage": {"cpu_ops": 10}},
			{"id": "read-large", "inputs": [{"group": "kll", "from": ["large"]}], "usage": {"cpu_ops": 500}}]}`, width)
}

func TestPlansAndTheirCosts(t *testing.T) {
	loose, tight := query("a", `"p"`, `, "accuracy": {"max_error": 0.05}`), query("b", `"p"`, `, "accuracy": {"max_error": 0.02}`)
	both := []string{query("a", `"g"`, ""), query("b", `"g"`, "")}
	for name, c := range map[string]struct {
		groups  string
		queries []string
		runs    []string
		cost    float64
	}{
		"no queries, no nodes": {},
		"a plain candidate in two contexts is two nodes": {
			`{"id": "g", "candidates": [{"id": "c", "usage": {"cpu_ops": 5}}]}`, both, []string{"c@a", "c@b"}, 10,
		},
		"a shareable candidate read by two queries is one node": {
			`{"id": "g", "candidates": [{"id": "c", "keep": "evaluation", "usage": {"cpu_ops": 5}}]}`, both, []string{"c@c"}, 5,
		},
		"a group read twice in one context is one node, costed once": {
			`{"id": "t", "candidates": [{"id": "scan", "usage": {"cpu_ops": 100}}]},
			{"id": "sum", "candidates": [{"id": "sum", "inputs": [{"group": "t"}]}]},
			{"id": "count", "candidates": [{"id": "count", "inputs": [{"group": "t"}]}]},
			{"id": "g", "candidates": [{"id": "avg", "inputs": [{"group": "sum"}, {"group": "count"}]}]}`,
			both[:1], []string{"scan@a", "sum@a", "count@a", "avg@a"}, 100,
		},
		"one query reads a group through a sketch and directly, by different candidates": {
			`{"id": "rows", "candidates": [{"id": "ingest", "timing": "ingestion", "usage": {"cpu_ops": 1}}, {"id": "scan", "usage": {"cpu_ops": 2}}]},
			{"id": "sketch", "candidates": [{"id": "view", "timing": "ingestion", "keep": "always", "inputs": [{"group": "rows"}]}]},
			{"id": "g", "candidates": [{"id": "or", "inputs": [{"group": "sketch"}, {"group": "rows"}]}]}`,
			both[:1], []string{"ingest@unbounded:view", "view@view", "scan@a", "or@a"}, 3,
		},
		"two sizes of one sketch, in one refresh window, share their ingestion": {
			twoSketches(10000), []string{loose, tight},
			[]string{"ingest@10000ms+0ms", "small@small", "read-small@a", "large@large", "read-large@b"}, 613,
		},
		"in two refresh windows they ingest twice": {
			twoSketches(60000), []string{loose, tight},
			[]string{"ingest@10000ms+0ms", "small@small", "read-small@a", "ingest@60000ms+0ms", "large@large", "read-large@b"}, 713,
		},
		"a locally dearer choice wins by being shared": {
			`{"id": "g", "candidates": [{"id": "own", "usage": {"cpu_ops": 10}},
				{"id": "view", "timing": "ingestion", "keep": "always", "usage": {"cpu_ops": 15}}]}`, both, []string{"view@view"}, 15,
		},
		"the plain input of a materialized candidate runs once, in its context": {
			`{"id": "t", "candidates": [{"id": "scan", "usage": {"cpu_ops": 100}}]},
			{"id": "g", "candidates": [{"id": "sum", "inputs": [{"group": "t"}], "usage": {"cpu_ops": 1}},
				{"id": "kept", "keep": "evaluation", "inputs": [{"group": "t"}], "usage": {"cpu_ops": 2}}]}`,
			both, []string{"scan@kept", "kept@kept"}, 102,
		},
		"a dearer copy of a shareable candidate is worth keeping for other producers": {
			`{"id": "t", "candidates": [{"id": "fast", "usage": {"cpu_ops": 1}, "error": {"kind": "rank", "bound": 0.01}}, {"id": "slow", "usage": {"cpu_ops": 1, "latency_ms": 9}}]},
			{"id": "g", "candidates": [{"id": "m", "keep": "evaluation", "inputs": [{"group": "t"}]},
				{"id": "copy", "keep": "evaluation", "inputs": [{"group": "t"}], "usage": {"cpu_ops": 1}}]}`,
			[]string{query("a", `"g"`, `, "max_latency_ms": 1, "accuracy": {"max_error": 0.1}, "schedule": {"every_ms": 100}`), both[1]},
			[]string{"fast@m", "m@m", "slow@copy", "copy@copy"}, 12,
		},
		"a latency a hair past the limit is past it": {
			`{"id": "t", "candidates": [{"id": "cheap", "usage": {"latency_ms": 5.00000005}}, {"id": "dear", "usage": {"cpu_ops": 1, "latency_ms": 1}}]},
			{"id": "u", "candidates": [{"id": "cheap2", "usage": {"latency_ms": 5}}, {"id": "dear2", "usage": {"cpu_ops": 2, "latency_ms": 1}}]},
			{"id": "v", "candidates": [{"id": "cheap3", "usage": {"latency_ms": 5}}, {"id": "dear3", "usage": {"cpu_ops": 3, "latency_ms": 1}}]},
			{"id": "g", "candidates": [{"id": "join", "inputs": [{"group": "t"}, {"group": "u"}, {"group": "v"}]}]}`,
			[]string{query("a", `"g"`, `, "max_latency_ms": 15`)}, []string{"dear@a", "cheap2@a", "cheap3@a", "join@a"}, 1,
		},
		"one huge unused cost does not set the scale": {
			`{"id": "g", "candidates": [{"id": "huge", "usage": {"cpu_ops": 1e30}}, {"id": "own", "usage": {"cpu_ops": 1e-12, "latency_ms": 1}},
				{"id": "view", "timing": "ingestion", "keep": "always", "usage": {"cpu_ops": 1.999e-12}}]}`, both, []string{"view@view"}, 1.999e-12,
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachFormulation(t, parse(t, c.groups, c.queries...), func(t *testing.T, s *coplan.Selection) {
				if diff := cmp.Diff(c.runs, runs(s)) + cmp.Diff(c.cost, s.Cost, approx); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		})
	}
}
