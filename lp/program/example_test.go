package program_test

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/program"
)

var glpk = program.New(program.Spec{
	Name: "glpk", Command: "glpsol",
	Args: func(*program.Run) ([]string, error) {
		return []string{"--freemps", program.ModelFile, "--nopresol", "-w", "out.txt"}, nil
	},
	Read: func(r *program.Run) error {
		statuses := map[string]lp.Status{"o": lp.Optimal, "ff": lp.Optimal, "n": lp.Infeasible, "nf": lp.Infeasible, "fn": lp.Unbounded}
		text, err := os.ReadFile(r.Path("out.txt"))
		for line := range strings.Lines(string(text)) {
			switch f := strings.Fields(line); f[0] {
			case "s": // s mip ROWS COLUMNS STATUS OBJECTIVE; an LP has two statuses
				r.Result.Status = lp.Inexact
				if status, ok := statuses[strings.Join(f[4:len(f)-1], "")]; ok {
					r.Result.Status = status
				}
			case "j": // j COLUMN VALUE, or for an LP j COLUMN STATE VALUE DUAL
				x, _ := strconv.ParseFloat(f[(len(f)+1)/2], 64)
				r.Result.Point = append(r.Result.Point, x)
			}
		}
		return err
	},
})

// GLPK as a back end.
func ExampleNew() {
	m := lp.NewModel("halves")
	x := m.Integer("x", 0, 10)
	m.LE("cap", x.Times(2), lp.Const(7))
	m.Maximize(x)
	if res, err := lp.Solve(context.Background(), m, glpk, lp.Options{}); err == nil {
		fmt.Println(res.Status, res.Value(x))
	}
}
