package lagrange

import (
	"math"

	"github.com/coplan/coplan/search/internal/edgecost"
)

// A switch has a level for each of its weights. A positive one is shared like any other cost. A negative one is a
// reward, which the relaxation grants in full to every branch that turns the switch on. Branching on it grants it
// once, and adds a row that requires some branch to use the level.

// switchKey names a branch's entries for a switch.
type switchKey struct{ branch, position int32 }

// noLevel is for a weight that the relaxation does without, and newLevel for one whose level is still to be made.
const noLevel, newLevel = -1, -2

// findSwitchLevels decides which weights get levels. A reward on an edge that a flow leaves out is granted
// outright. A positive weight is dropped if its candidate is on a cycle, where one branch could pay it twice.
func (b *builder) findSwitchLevels() {
	hidden := make([]bool, len(b.Switches))
	for i, q := range b.Queries {
		for _, mark := range b.Costs[i].Marks {
			hidden[mark.Switch] = hidden[mark.Switch] || !q.Flow.Complete && !q.Flow.Once(q.To[mark.Edge])
		}
	}
	b.switchLevels = make([][]int32, len(b.Switches))
	for position, s := range b.Switches {
		c := &b.Index.Candidates[s.Candidate]
		for _, w := range s.Weights {
			l := int32(newLevel)
			if w.Amount < 0 && hidden[position] {
				b.meters[w.Meter].used += w.Amount
				l = noLevel
			} else if w.Amount > 0 && c.OnCycle && !c.Shareable() {
				l = noLevel
			}
			b.switchLevels[position] = append(b.switchLevels[position], l)
		}
	}
}

// addSwitches gives a query its entries for the switches, and adds them to those of each flow edge.
func (b *builder) addSwitches(i int, byEdge map[int32][]int32) {
	if len(b.Costs[i].Marks) == 0 {
		return
	}
	f, entries := b.Queries[i].Flow, map[switchKey][]int32{}
	for v, port := range f.Vertices {
		for e := f.First[v]; port.Port && e < f.First[v+1]; e++ {
			position, ok := b.SwitchOf(f.Vertices[f.To[e]].ID)
			if !ok {
				continue
			}
			key := switchKey{f.Branch(int32(v)), position}
			if _, ok := entries[key]; !ok {
				entries[key] = b.addSwitchEntries(b.Switches[position].Weights, b.switchLevels[position])
			}
			byEdge[e] = append(byEdge[e], entries[key]...)
		}
	}
}

func (b *builder) addSwitchEntries(weights []edgecost.Weight, levels []int32) (entries []int32) {
	for k, w := range weights {
		if levels[k] == newLevel {
			levels[k] = int32(len(b.levels))
			b.levels = append(b.levels, level{amount: w.Amount, meter: w.Meter, spread: 1})
		}
		if levels[k] != noLevel {
			entries = append(entries, b.addEntry(levels[k], true))
		}
	}
	return entries
}

func (l *level) reward() bool { return l.amount < 0 }

// demand is the row of a reward that branching has taken: some branch must use its level.
func demand(price float64) meter {
	return meter{price: price, best: price, most: -1, unit: 1, pace: constraintPace, demand: true}
}

// expectedUses is how many branches use a level in the smoothed problem, and the most that one does.
func (d *dual) expectedUses(l int32, temperature float64) (sum, most float64) {
	for _, k := range d.membersOf(l) {
		if d.reduced[k] < softRange*temperature {
			use := min(1, math.Exp(-d.reduced[k]/temperature))
			sum, most = sum+use, max(most, use)
		}
	}
	return sum, most
}
