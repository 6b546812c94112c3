// Command coplan selects the cheapest plan for a memo, and works with MPS files.
package main

import "github.com/coplan/coplan/internal/cli"

var commands = []cli.Command{
	{Name: "select", Args: "MEMO", Summary: "Select the cheapest plan for a memo (- reads standard input).", Setup: selectCommand},
	{Name: "export", Args: "MEMO -o FILE", Summary: "Write the memo's exact MILP as FILE.mps or FILE.lp.", Setup: exportCommand},
}

func main() { cli.Main("coplan", commands) }
