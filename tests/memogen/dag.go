package memogen

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"time"

	"github.com/coplan/coplan/memo"
)

// Diamonds returns layers of groups, as in a pipeline of models. A group has two recipes,
// each over two groups of the layer below, so sub-plans overlap. Some results may be shared.
func Diamonds(depth, width, queries int, seed uint64) *memo.Memo {
	random := rand.New(rand.NewPCG(seed, 5))
	b := memo.NewBuilder(memo.Prices{CPUOp: 1e-14})
	name := func(layer, k int) string { return fmt.Sprintf("model%d.%d", layer, k) }
	for layer := range depth {
		for k := range width {
			var recipe memo.Candidate
			for r := range 2 {
				recipe = memo.Candidate{ID: fmt.Sprint(name(layer, k), "/", r)}
				recipe.Usage.CPUOps = 1e5 * math.Pow(100, random.Float64())
				for _, below := range random.Perm(width)[:2*min(layer, 1)] {
					recipe.Inputs = append(recipe.Inputs, b.Group(name(layer-1, below)).Input())
				}
				b.Group(name(layer, k)).Add(recipe)
			}
			if random.Float64() < 0.3 {
				recipe.ID += "/kept"
				recipe.Keep = memo.KeepEvaluation
				recipe.Usage.CPUOps *= 1.2
				b.Group(name(layer, k)).Add(recipe)
			}
		}
	}
	for q := range queries {
		b.Query(fmt.Sprint("q", q), memo.Every(time.Minute), b.Group(name(depth-1, q%width)).Input())
	}
	return must(b.Build())
}

// Joins returns the join orders of queries that each join some of the tables. A subset
// of tables is a group, with a candidate for each way to split it. One that several
// queries have may be spooled.
func Joins(tables, joined, queries int, seed uint64) *memo.Memo {
	random := rand.New(rand.NewPCG(seed, 6))
	b := memo.NewBuilder(memo.Prices{CPUOp: 1e-14})
	wanted := make([]uint, queries)
	users := make([]int, 1<<tables)
	for q := range wanted {
		for _, table := range random.Perm(tables)[:joined] {
			wanted[q] |= 1 << table
		}
		for set := wanted[q]; set > 0; set = (set - 1) & wanted[q] {
			users[set]++
		}
	}
	rows := joinSizes(random, tables)
	result := func(set uint) memo.Input { return b.Group(fmt.Sprintf("rows%b", set)).Input() }
	for set := range uint(len(users)) {
		if users[set] == 0 {
			continue
		}
		join := b.Group(result(set).Group)
		if users[set] > 1 {
			join = b.Group(fmt.Sprintf("join%b", set))
			pipe := memo.Candidate{ID: fmt.Sprintf("pipe%b", set), Inputs: []memo.Input{join.Input()}}
			spool := memo.Candidate{ID: fmt.Sprintf("spool%b", set), Inputs: pipe.Inputs, Keep: memo.KeepEvaluation}
			spool.Usage.CPUOps = 6 * rows[set]
			b.Group(result(set).Group).Add(pipe).Add(spool)
		}
		if bits.OnesCount(set) == 1 {
			join.Add(memo.Candidate{ID: fmt.Sprintf("scan%b", set), Usage: memo.Usage{CPUOps: 5 * rows[set]}})
		}
		for left := (set - 1) & set; left > set^left; left = (left - 1) & set {
			right := set ^ left
			work := 20*min(rows[left], rows[right]) + 8*max(rows[left], rows[right]) + 3*rows[set]
			inputs := []memo.Input{result(left), result(right)}
			join.Add(memo.Candidate{ID: fmt.Sprintf("%b*%b", left, right), Inputs: inputs, Usage: memo.Usage{CPUOps: work}})
		}
	}
	for q, set := range wanted {
		b.Query(fmt.Sprint("q", q), memo.Every(time.Minute), result(set))
	}
	return must(b.Build())
}

// joinSizes has the rows of each subset of tables: those of its largest, filtered by each other.
func joinSizes(random *rand.Rand, tables int) []float64 {
	rows := make([]float64, 1<<tables)
	for set := uint(1); set < uint(len(rows)); set++ {
		first := set & -set
		if set == first {
			rows[set] = 1e3 * math.Pow(1000, random.Float64())
		} else {
			rows[set] = max(rows[first], rows[set^first]) * (0.2 + 0.8*random.Float64())
		}
	}
	return rows
}

// Circuit returns the e-graph of a logic circuit, as one query. Each signal has up to
// three gates that could make it, from the signals just before it.
func Circuit(signals, outputs int, seed uint64) *memo.Memo {
	const reach = 12
	random := rand.New(rand.NewPCG(seed, 7))
	b := memo.NewBuilder(memo.Prices{CPUOp: 1})
	signal := func(s int) memo.GroupRef { return b.Group(fmt.Sprint("signal", s)) }
	for s := range signals {
		for g := range 1 + random.IntN(3) {
			gate := memo.Candidate{ID: fmt.Sprintf("gate%d.%d", s, g)}
			for range min(s/2, 1+random.IntN(3)) {
				gate.Inputs = append(gate.Inputs, signal(s-1-random.IntN(min(s, reach))).Input())
			}
			gate.Usage.CPUOps = float64(len(gate.Inputs) + random.IntN(3))
			signal(s).Add(gate)
		}
	}
	var wanted []memo.Input
	for s := signals - outputs; s < signals; s++ {
		wanted = append(wanted, signal(s).Input())
	}
	b.Query("circuit", memo.PerSecond(1), wanted...)
	return must(b.Build())
}
