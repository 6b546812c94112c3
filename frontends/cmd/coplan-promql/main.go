// Command coplan-promql plans PromQL rules, dashboards and workloads together.
package main

import "github.com/coplan/coplan/cmd/cli"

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
