// Command coplan-promql plans PromQL rules, dashboards and workloads together.
package main

import "github.com/coplan/coplan/internal/cli"

var commands = []cli.Command{
	{Name: "plan", Args: "FILE...", Summary: "Find the cheapest way to run all the queries in rule files, dashboards or folders.", Setup: planCommand},
}

func main() { cli.Main("coplan-promql", commands) }
