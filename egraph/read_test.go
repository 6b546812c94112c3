package egraph_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/egraph"
)

const everyKey = `{"root_eclasses": ["A", "A"], "class_data": {"A": {"type": "Math"}}, "nodes": {
	"a": {"op": "+", "eclass": "A", "children": ["b", "b", "a"], "cost": 2.5, "note": [1]},
	"b": {"eclass": "B"},
	"c": {"eclass": "B", "cost": null},
	"d": {"eclass": "B", "cost": 0, "subsumed": true},
	"e": {"eclass": "B", "cost": 1e999, "subsumed": false, "children": ["A"]}}}`

// In integerIDs the child 1 is a class, and the child "1" a node of another.
const integerIDs = `{"nodes": {"0": {"eclass": 1}, "1": {"eclass": 2, "children": [1]}, "2": {"eclass": 3, "children": ["1"]}}, "root_eclasses": [3]}`

func TestRead(t *testing.T) {
	inf := math.Inf(1)
	want := &egraph.Graph{Roots: []string{"A", "A"}, Nodes: []egraph.Node{
		{ID: "a", Op: "+", Class: "A", Children: []string{"B", "B", "A"}, Cost: 2.5},
		{ID: "b", Class: "B", Cost: 1},
		{ID: "c", Class: "B", Cost: inf},
		{ID: "d", Class: "B", Cost: inf},
		{ID: "e", Class: "B", Children: []string{"A"}, Cost: inf},
	}}
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	if _, err := z.Write([]byte(everyKey)); errors.Join(err, z.Close()) != nil {
		t.Fatal("cannot compress")
	}
	for text, want := range map[string]*egraph.Graph{
		everyKey: want, zipped.String(): want, "\ufeff" + strings.ReplaceAll(everyKey, "\n", "\r\n"): want,
		`{"nodes": {}}`: {},
		integerIDs: {Roots: []string{"3"}, Nodes: []egraph.Node{
			{ID: "0", Class: "1", Cost: 1},
			{ID: "1", Class: "2", Children: []string{"1"}, Cost: 1},
			{ID: "2", Class: "3", Children: []string{"2"}, Cost: 1},
		}},
	} {
		got, err := egraph.Read(strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%.30q: %v\n%s", text, err, diff)
		}
	}
}

// secondNode is a file whose second line is the node "n".
func secondNode(body string) string {
	return "{\"nodes\": {\"m\": {\"eclass\": \"M\"},\n\"n\": " + body + "}}"
}

var badFiles = map[string]string{
	secondNode(`{"eclass": "N", "cost": -1}`):                   `^2:\d+: .*node "n": its cost -1 is negative`,
	secondNode(`{"eclass": "N", "cost": -1, "subsumed": true}`): `^2:\d+: .*node "n": its cost -1 is negative`,
	secondNode(`{"eclass": "N", "cost": "3"}`):                  `^2:\d+: a cost is a number or null, not "3", in node "n"`,
	secondNode(`{"eclass": "N", "cost": NaN}`):                  `^2:\d+: not JSON.*node "n"`,
	secondNode(`{"eclass": "N", "children": ["z"]}`):            `^2:\d+: .*node "n": its child "z" names nothing`,
	secondNode(`{"eclass": "N", "children": [1.5]}`):            `^2:\d+: an id is a string or an integer, not 1.5, in node "n"`,
	secondNode(`{"eclass": "N", "children": "m"}`):              `^2:\d+: children: expected a list.*node "n"`,
	secondNode(`{"op": "f"}`):                                   `^2:\d+: node "n": key "eclass" is missing`,
	secondNode(`{"eclass": "N"}, "n": {"eclass": "N"}`):         `^2:\d+: .*node "n" is given twice`,
	`{"nodes": {}, "nodes": {}}`:                                `key "nodes" is given twice`,
	`{"nodes": {}, "root_eclasses": "A"}`:                       `expected a list.*root_eclasses`,
	`{"nodes": []}`:                                             `nodes must be an object`,
	`{"nodes": {}} {}`:                                          `more after the e-graph`,
	`{"nodes": {"n": {"eclass"`:                                 `not JSON`,
	`{"groups": []}`:                                            `key "nodes" is missing`,
	``:                                                          `^1:1: not JSON`,
}

func TestReadNamesThePlaceAndTheCause(t *testing.T) {
	for text, want := range badFiles {
		_, err := egraph.Read(strings.NewReader(text))
		if !errors.Is(err, egraph.ErrInvalid) || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

// Whatever is read is refused for its roots, has no term, or gives a legal extraction.
func FuzzRead(f *testing.F) {
	f.Add(strings.Replace(everyKey, `, "a"]`, `]`, 1))
	f.Add(everyKey)
	f.Add(integerIDs)
	for text := range badFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		g, err := egraph.Read(strings.NewReader(text))
		var e *egraph.Extraction
		if err == nil {
			e, err = egraph.Extract(t.Context(), g, coplan.Options{Threads: 1, Work: 1})
		}
		if err == nil {
			checkExtraction(t, g, e)
		} else if !errors.Is(err, egraph.ErrInvalid) && !errors.Is(err, coplan.ErrInfeasible) {
			t.Error(err)
		}
	})
}
