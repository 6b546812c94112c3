// Command coplan-sql plans a batch of PostgreSQL queries together.
package main

import (
	"fmt"
	"os"

	"github.com/coplan/coplan/cmd/cli"
)

var commands = []cli.Command{
	{Name: "plan", Args: "QUERIES...", Summary: "Find the cheapest way to run all the queries in SQL files or folders.", Setup: planCommand},
	{Name: "script", Args: "QUERIES...", Summary: "Write that plan as a PostgreSQL script that returns the same rows.", Setup: scriptCommand},
	{Name: "verify", Args: "QUERIES...", Summary: "Compare the script with the queries on a database, read-only.", Setup: verifyCommand},
	{Name: "stats", Args: "--postgres URL", Summary: "Read a database's statistics, for --stats.", Setup: statsCommand},
}

func main() {
	if err := checkArguments(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "coplan-sql:", err)
		os.Exit(cli.ExitBadInput)
	}
	cli.Main("coplan-sql", commands)
}
