package sql_test

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/coplan/coplan/frontends/internal/sql/space"
)

func unshared() space.Options {
	opts := defaults()
	opts.NoSharing, opts.Prices.MemoryByteSecond = true, 0
	return opts
}

// joinProblem is a join of tables t0, t1 and so on. Table i has a column f that
// it may be filtered on, and a column cj for its condition with table j.
type joinProblem struct {
	rows, kept []float64
	// distinct[i][j] is that of ti.cj, or 0 if the two are not joined.
	distinct [][]float64
	indexed  [][]bool
}

func randomJoin(rng *rand.Rand) *joinProblem {
	n := 2 + rng.IntN(6)
	p := &joinProblem{}
	for range n {
		p.rows = append(p.rows, math.Round(math.Pow(10, 2+4*rng.Float64())))
		p.kept = append(p.kept, []float64{1, 1, 0.1, 0.02}[rng.IntN(4)])
		p.distinct, p.indexed = append(p.distinct, make([]float64, n)), append(p.indexed, make([]bool, n))
	}
	connect := func(i, j int) {
		p.distinct[i][j], p.indexed[i][j] = math.Round(p.rows[i]/float64(1+rng.IntN(20))), rng.IntN(3) == 0
	}
	for i := 1; i < n; i++ {
		for _, j := range []int{rng.IntN(i), rng.IntN(i)}[:1+rng.IntN(2)] {
			connect(i, j)
			connect(j, i)
		}
	}
	return p
}

func (p *joinProblem) files() (query, schema, stats string) {
	var tables, conds, tableStats []string
	for i, rows := range p.rows {
		columns, columnStats, indexes := "f int", fmt.Sprintf(`"f": {"distinct": %g}`, 1/p.kept[i]), ""
		if p.kept[i] < 1 {
			conds = append(conds, fmt.Sprintf("t%d.f = 1", i))
		}
		for j, distinct := range p.distinct[i] {
			columns, columnStats = fmt.Sprintf("%s, c%d int", columns, j), fmt.Sprintf(`%s, "c%d": {"distinct": %g}`, columnStats, j, distinct)
			if p.indexed[i][j] {
				indexes += fmt.Sprintf("CREATE INDEX ON t%d (c%d);", i, j)
			}
			if distinct > 0 && i < j {
				conds = append(conds, fmt.Sprintf("t%d.c%d = t%d.c%d", i, j, j, i))
			}
		}
		tables, schema = append(tables, fmt.Sprint("t", i)), fmt.Sprintf("%sCREATE TABLE t%d (%s);%s\n", schema, i, columns, indexes)
		tableStats = append(tableStats, fmt.Sprintf(`"t%d": {"rows": %g, "columns": {%s}}`, i, rows, columnStats))
	}
	query = fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", strings.Join(tables, ", "), strings.Join(conds, " AND "))
	return query, schema, `{"tables": {` + strings.Join(tableStats, ",") + "}}"
}

func (p *joinProblem) size(set uint) float64 {
	rows := 1.0
	for i := range p.rows {
		if set>>i&1 == 0 {
			continue
		}
		rows *= p.rows[i] * p.kept[i]
		for j := range i {
			if set>>j&1 == 1 && p.distinct[i][j] > 0 {
				rows /= max(p.distinct[i][j], p.distinct[j][i])
			}
		}
	}
	return min(max(rows, 1), 1e13)
}

// selinger is the dynamic program over all subsets, with the costs of
// docs/sql.md, in nanoseconds. It shares no code with the planner.
func (p *joinProblem) selinger(bushy bool) float64 {
	n := len(p.rows)
	rowBytes := float64(4*(n+1) + 24)
	filter := func(i int) float64 { return 20 * math.Ceil(1-p.kept[i]) }
	best := make([]float64, 1<<n)
	for set := uint(1); set < 1<<n; set++ {
		best[set] = math.Inf(1)
		if i := bits.TrailingZeros(set); set == 1<<i {
			best[set] = p.rows[i] * (50 + filter(i) + (0.3+0.1)*rowBytes)
		}
		for left := (set - 1) & set; left > 0; left = (left - 1) & set {
			right := set &^ left
			for i := range n {
				for j := range n {
					if left>>i&1 == 0 || right>>j&1 == 0 || p.distinct[i][j] == 0 || !bushy && min(bits.OnesCount(left), bits.OnesCount(right)) > 1 {
						continue
					}
					best[set] = min(best[set], best[left]+best[right]+60*p.size(left)+150*p.size(right)+30*p.size(set))
					if matches := p.rows[j] / p.distinct[j][i]; right == 1<<j && p.indexed[j][i] {
						best[set] = min(best[set], best[left]+p.size(left)*(1200+matches*(300+filter(j)+0.1*rowBytes))+30*p.size(set))
					}
				}
			}
		}
	}
	return best[1<<n-1] + p.size(1<<n-1)*(20+30) + 30
}

func TestCostIsSelingers(t *testing.T) {
	bushyWins := 0
	for seed := range uint64(60) {
		p := randomJoin(rand.New(rand.NewPCG(seed, 0)))
		query, schema, stats := p.files()
		opts := unshared()
		got := solve(t, build(t, input(query, schema, stats), opts), 0).Selection.Cost / opts.Prices.CPUOp * 3600
		want := p.selinger(true)
		if math.Abs(got-want) > 2e-6*want {
			t.Errorf("seed %d: the plan takes %.9g ns, the dynamic program's %.9g\n%s", seed, got, want, query)
		}
		if want < 0.999*p.selinger(false) {
			bushyWins++
		}
	}
	if bushyWins == 0 {
		t.Error("no case needed a bushy plan")
	}
}
