package verify

import (
	"slices"
	"strings"
	"testing"
)

// answerOf has a text and a float8 in each row; "∅" is NULL.
func answerOf(rows ...string) *answer {
	a := &answer{tolerances: []float64{1e-8}}
	for _, text := range rows {
		var values [][]byte
		for value := range strings.SplitSeq(text, ",") {
			if value == "∅" {
				values = append(values, nil)
			} else {
				values = append(values, append([]byte{}, value...))
			}
		}
		a.rows = append(a.rows, newRow(values, []bool{false, true}, true))
	}
	slices.SortFunc(a.rows, compareRows)
	return a
}

func TestRowsAreComparedAsBagsAndFloatsWithinRounding(t *testing.T) {
	original := answerOf("a,1", "a,1", "∅,∅", ",NaN", "b,Infinity")
	for want, rows := range map[string][]string{
		"":                            {"b,Infinity", "a,1.0000000000001", ",NaN", "∅,∅", "a,1"},
		`lacks a row: "a", "1"`:       {"a,1", "∅,∅", ",NaN", "b,Infinity"},
		`adds a row: "a", "0.999999"`: {"a,1", "a,0.999999", "∅,∅", ",NaN", "b,Infinity"},
		` a row: NULL`:                {"a,1", "a,1", "∅,0", ",NaN", "b,Infinity"},
		`adds a row: "b", "1e308"`:    {"a,1", "a,1", "∅,∅", ",NaN", "b,1e308"},
		`adds a row: NULL, "NaN"`:     {"a,1", "a,1", "∅,∅", ",NaN", "b,Infinity", "∅,NaN"},
	} {
		if got := original.differs(answerOf(rows...)); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", rows, got, want)
		}
	}
}
