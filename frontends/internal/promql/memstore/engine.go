package memstore

import (
	"math"
	"time"

	"github.com/prometheus/prometheus/promql"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// NewEngine returns Prometheus's engine as a server sets it up, but with no
// limit on a query's samples or time.
func NewEngine(evaluationInterval time.Duration) *promql.Engine {
	return promql.NewEngine(promql.EngineOpts{
		MaxSamples: math.MaxInt32, Timeout: 24 * time.Hour, LookbackDelta: workload.DefaultLookback,
		NoStepSubqueryIntervalFn: func(int64) int64 { return evaluationInterval.Milliseconds() },
		EnableAtModifier:         true, EnableNegativeOffset: true, Parser: workload.Parser,
	})
}
