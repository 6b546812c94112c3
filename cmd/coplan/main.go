// Command coplan selects the cheapest plan for a memo, extracts terms from e-graphs,
// and works with MPS and LP files.
package main

import (
	"github.com/coplan/coplan/cmd/cli"
)

var commands = []cli.Command{
	{Name: "select", Args: "MEMO", Summary: "Select the cheapest plan for a memo (- reads standard input).", Setup: selectCommand},
	{Name: "tradeoff", Args: "MEMO RESOURCE", Summary: "Show the best plan at each amount of a resource.", Setup: tradeoffCommand},
	{Name: "extract", Args: "EGRAPH", Summary: "Extract the cheapest term from an e-graph (- reads standard input).", Setup: extractCommand},
	{Name: "export", Args: "MEMO -o FILE", Summary: "Write the memo's exact MILP as FILE.mps or FILE.lp.", Setup: exportCommand},
	{Name: "solve", Args: "MODEL", Summary: "Solve an MPS or LP file, and check the answer.", Setup: solveCommand},
	{Name: "compare", Args: "MEMO|MODEL", Summary: "Solve a memo, or an MPS or LP file, on every solver; exit 1 if they disagree.", Setup: compareCommand},
	{Name: "solvers", Summary: "List the solvers found, and how to install the rest.", Setup: solversCommand},
}

func main() {
	cli.Main("coplan", commands)
}
