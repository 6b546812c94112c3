// Command coplan-promql plans PromQL rules, dashboards and workloads together.
package main

import "github.com/coplan/coplan/internal/cli"

var commands = []cli.Command{
	{Name: "plan", Args: "FILE...", Summary: "Find the cheapest way to run all the queries in rule files, dashboards or folders.", Setup: planCommand},
	{Name: "stats", Args: "FILE...", Summary: "Ask a Prometheus server about the series that the queries read, for plan --stats.", Setup: statsCommand},
	{Name: "rules", Args: "FILE... -o DIR", Summary: "Rewrite rule files so that stock Prometheus computes what they share once.", Setup: rulesCommand},
	{Name: "verify", Args: "FILE...", Summary: "Run the queries and their plan on Prometheus's engine, and compare.", Setup: verifyCommand},
	{Name: "calibrate", Args: "[-o FILE]", Summary: "Measure the cost of each operation on this machine, for --costs.", Setup: calibrateCommand},
}

func main() { cli.Main("coplan-promql", commands) }
