// Package workload reads the PromQL queries that people already have, with
// their schedules and accuracy targets, and what is known about their data.
package workload

import (
	_ "github.com/prometheus/prometheus/promql/parser"
	_ "github.com/coplan/coplan/memo"
	_ "go.yaml.in/yaml/v3"
	_ "github.com/google/go-cmp/cmp"
)
