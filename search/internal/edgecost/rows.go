package edgecost

import (
	"math"

	"github.com/coplan/coplan/contexts"
)

// Row is one bound of a constraint, as an upper one: the weights of the switches that
// are on add up to at most Table.Most of its meter.
type Row struct {
	Meter int32
	// Unit is the largest absolute weight.
	Unit float64
}

// Switch is a candidate that has a weight in some rows. It is on if the candidate runs.
type Switch struct {
	Candidate int32
	Weights   []Weight
}

// Weight is a switch's coefficient in a meter's row. It may be negative.
type Weight struct {
	Meter  int32
	Amount float64
}

// Mark is an edge that turns a switch on.
type Mark struct{ Edge, Switch int32 }

// FirstRow is the meter of the first row. Those before it are the objective's and the limits'.
func (t *Table) FirstRow() int { return len(t.Most) - len(t.Rows) }

// SwitchOf returns the position of a candidate's switch, if it has one.
func (t *Table) SwitchOf(candidate int32) (position int32, ok bool) {
	position, ok = t.switchOf[candidate]
	return position, ok
}

func (t *Table) addRows() {
	t.switchOf = map[int32]int32{}
	for _, c := range t.Checker.Constraints {
		for side, most := range []float64{c.AtMost, -c.AtLeast} {
			if math.IsInf(most, 1) {
				continue
			}
			row := Row{Meter: int32(len(t.Most)), Unit: math.SmallestNonzeroFloat64}
			for _, term := range c.Terms {
				if _, ok := t.switchOf[term.Candidate]; !ok {
					t.switchOf[term.Candidate] = int32(len(t.Switches))
					t.Switches = append(t.Switches, Switch{Candidate: term.Candidate})
				}
				s := &t.Switches[t.switchOf[term.Candidate]]
				s.Weights = append(s.Weights, Weight{row.Meter, term.Weight * float64(1-2*side)})
				row.Unit = max(row.Unit, math.Abs(term.Weight))
			}
			t.Rows, t.Most = append(t.Rows, row), append(t.Most, most+c.Tolerance)
		}
	}
}

func (t *Table) marks(q *contexts.Query) (marks []Mark) {
	for e := 0; e < len(q.To) && len(t.Switches) > 0; e++ {
		if run := q.Vertices[q.To[e]]; !run.Port {
			if s, ok := t.switchOf[run.ID]; ok {
				marks = append(marks, Mark{int32(e), s})
			}
		}
	}
	return marks
}
