// Command coplan-promql plans PromQL rules, dashboards and workloads together.
package main

import (
	"io"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/atomicfile"
)

var commands = []cli.Command{
	{
		Name: "plan", Args: "FILE...", Setup: planCommand,
		Summary: "Find the cheapest way to run all the queries in rule files, dashboards or folders.",
	},
	{
		Name: "stats", Args: "FILE...", Setup: statsCommand,
		Summary: "Ask a Prometheus server about the series that the queries read, for plan --stats.",
	},
	{
		Name: "rules", Args: "FILE... -o DIR", Setup: rulesCommand,
		Summary: "Rewrite rule files so that stock Prometheus computes what they share once.",
	},
	{
		Name: "verify", Args: "FILE...", Setup: verifyCommand,
		Summary: "Run the queries and their plan on Prometheus's engine, and compare.",
	},
	{
		Name: "calibrate", Args: "[-o FILE]", Setup: calibrateCommand,
		Summary: "Measure the cost of each operation on this machine, for --costs.",
	},
}

func main() { cli.Main("coplan-promql", commands) }

// save writes to a file, or to standard output if the path is "".
func save(env cli.Env, path string, write func(io.Writer) error) error {
	if path == "" {
		return write(env.Stdout)
	}
	return atomicfile.Write(path, write)
}

// show prints a report, as JSON if that was asked for.
func show(env cli.Env, search *cli.Search, report interface{ Write(io.Writer) }) error {
	if search.JSON {
		return cli.WriteJSON(env.Stdout, report)
	}
	report.Write(env.Stdout)
	return nil
}
