package main

import (
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/egraph"
)

const sincos = "../../examples/egraph/sincos.json"

func TestExtractText(t *testing.T) {
	oneNode := func(keys, roots string) string {
		return `{"nodes": {"a": {"eclass": "A"` + keys + `}}, "root_eclasses": [` + roots + `]}`
	}
	for _, tc := range []struct {
		args, stdin string
		code        int
		want        string
	}{
		{sincos, "", 0, `^Chosen +5 of 8 nodes.*\nCost +29\nGreedy +42; this saves 31%\nStatus +optimal: gap 0% to the lower bound 29 `},
		{sincos + " --root sine", "", 0, `Cost +21\n`},
		{sincos + " --root sine --root cosine", "", 0, `Cost +28\n`},
		{sincos + " --strategy set-greedy", "", 0, `(?s)Cost +42\n.*Status +feasible`},
		{sincos + " --root sin", "", 2, `sincos.json: .*the root "sin" names no class`},
		{"- --root A", oneNode(`, "cost": 0`, ""), 0, `Cost +0\nGreedy +0; this saves 0%`},
		{"-", oneNode("", ""), 2, `no root.*--root`},
		{"-", oneNode(`, "cost": -2`, `"A"`), 2, `-:1:\d+: .*node "a": its cost -2 is negative`},
		{"-", oneNode(`, "children": ["b"]`, `"A"`), 2, `node "a": its child "b" names nothing`},
		{"-", oneNode(`, "children": ["a"]`, `"A"`), 3, `the root "A" has no finite term`},
		{"-", oneNode(`, "subsumed": true`, `"A"`), 3, `the root "A" has no finite term`},
		{"missing.json", "", 2, `missing.json`},
		{"", "", 2, `expected one file`},
	} {
		code, stdout, stderr := piped(t, tc.stdin, strings.Fields("extract "+tc.args)...)
		if code != tc.code || !regexp.MustCompile(tc.want).MatchString(stdout+stderr) {
			t.Errorf("%s: exit %d, want %d and %s in\n%s%s", tc.args, code, tc.code, tc.want, stdout, stderr)
		}
	}
}

func TestExtractJSON(t *testing.T) {
	e := pipedJSON[egraph.Extraction](t, "", "extract", sincos)
	want := map[string]string{"result": "sum", "sine": "first", "cosine": "second", "pair": "sincos", "angle": "x"}
	if e.Format != "coplan-extraction/1" || e.Status != coplan.Optimal || e.Cost != 29 || !closeCosts(e.LowerBound, 29) || !maps.Equal(e.Choices, want) {
		t.Errorf("got %+v", e)
	}
}
