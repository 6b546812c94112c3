package batch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/jsonfile"
	"github.com/coplan/coplan/memo"
)

// The parts of ASAPPlanner's files that concern SQL. Times are in milliseconds.
type (
	asapTable struct {
		Name    string
		Columns []struct {
			Name, Type string
			Nullable   bool
		}
	}
	asapWorkload struct {
		Queries *struct {
			Language  json.RawMessage
			Repeating []asapQuery `json:"repeating_queries"`
			Batch     []asapQuery `json:"query_batch"`
		} `json:"query_workload"`
		Data struct {
			Arrival json.RawMessage
			Sources map[string]asapSource
		} `json:"data_workload"`
	}
	asapSource struct {
		Series      float64            `json:"series_count"`
		Interval    float64            `json:"sample_interval"`
		Rows        float64            `json:"rows_held"`
		MaxDistinct float64            `json:"max_distinct_per_evaluation"`
		Distinct    map[string]float64 `json:"distinct_values_per_label"`
	}
	asapQuery struct {
		Query  string
		Demand struct {
			Interval int64 `json:"fixed_interval"`
			At       struct {
				Interval int64
				Phase    int64 `json:"evaluation_phase"`
			} `json:"fixed_interval_at"`
			Scheduled []float64
			Rate      struct {
				PerSecond float64 `json:"expected_rate"`
			} `json:"estimated_rate"`
		}
		Invocations    float64
		Predictability json.RawMessage
		Requirements   struct {
			MaxLatencyMS float64 `json:"max_latency_ms"`
			Accuracy     struct {
				memo.Accuracy
				Metric string          `json:"accuracy_metric"`
				Scope  json.RawMessage `json:"accuracy_scope"`
			}
		}
	}
)

var asapTypes = map[string]string{"utf8": "text", "float64": "float8", "float32": "float4", "int64": "int8", "int32": "int4", "boolean": "bool"}

func addTableList(c *catalog.Catalog, f File) error {
	var tables []asapTable
	if err := jsonfile.Unmarshal(f.Text, &tables); err != nil {
		return fmt.Errorf("%s:%w", f.Name, err)
	}
	for _, given := range tables {
		t := &catalog.Table{Name: given.Name, Rows: -1}
		for _, col := range given.Columns {
			t.AddColumn(col.Name, cmp.Or(asapTypes[col.Type], col.Type)).NotNull = !col.Nullable
		}
		c.Tables = append(c.Tables, t)
	}
	return nil
}

func (b *Batch) addWorkload(f File) error {
	var w asapWorkload
	if err := jsonfile.Unmarshal(f.Text, &w); err != nil {
		return fmt.Errorf("%s:%w", f.Name, err)
	}
	var language struct{ SQL string }
	if w.Queries == nil || json.Unmarshal(w.Queries.Language, &language) != nil || language.SQL == "" {
		return fmt.Errorf("%s: not a workload whose query_workload.language is SQL", f.Name)
	}
	all := slices.Concat(w.Queries.Repeating, w.Queries.Batch)
	if len(b.Queries)+len(all) > maxQueries {
		return fmt.Errorf("%s: a batch may have %d queries at most", f.Name, maxQueries)
	}
	first := len(b.Queries)
	var errs []error
	for i, given := range all {
		place := fmt.Sprintf("%s, query %d", f.Name, i+1)
		parsed, err := syntax.Parse(place, given.Query)
		if err == nil && len(parsed.Statements) != 1 {
			err = fmt.Errorf("%s: it must be one statement", place)
		}
		if err == nil {
			q := given.query(fmt.Sprint("q", i+1), place)
			q.Key = keyOf("q", parsed.Statements[0])
			err = b.add(q, parsed.Statements[0])
			b.tail = "\n"
		}
		errs = append(errs, err)
	}
	return errors.Join(append(errs, b.addFacts(f.Name, &w, b.Queries[first:]))...)
}

func (a *asapQuery) query(id, place string) *space.Query {
	q := &space.Query{ID: id, Place: place, MaxLatency: time.Duration(min(max(a.Requirements.MaxLatencyMS, 0), 1e12) * float64(time.Millisecond))}
	switch d := a.Demand; {
	case d.Interval > 0:
		q.Schedule.EveryMS = d.Interval
	case d.At.Interval > 0:
		q.Schedule = memo.Schedule{EveryMS: d.At.Interval, PhaseMS: max(d.At.Phase, 0) % d.At.Interval}
	case d.Rate.PerSecond > 0:
		q.Schedule = memo.PerSecond(d.Rate.PerSecond)
	default:
		q.Schedule = memo.Times(max(1, a.Invocations, float64(len(d.Scheduled))))
	}
	accuracy := a.Requirements.Accuracy
	q.Accuracy = &memo.Accuracy{}
	if (accuracy.Metric == "" || accuracy.Metric == memo.Relative) && accuracy.FailureProbability > 0 {
		q.Accuracy = &accuracy.Accuracy
	}
	q.PerValue = string(accuracy.Scope) == `"per_value"`
	q.AdHoc = len(a.Predictability) > 0 && a.Predictability[0] == '"'
	return q
}

// addFacts turns what a workload says of its data into statistics.
func (b *Batch) addFacts(name string, w *asapWorkload, queries []*space.Query) error {
	var arrival map[string]struct {
		Rate float64 `json:"rows_per_second"`
	}
	if json.Unmarshal(w.Data.Arrival, &arrival) != nil {
		arrival = nil // It is a word: the data is at rest.
	}
	total := arrival["ingesting"].Rate + arrival["mixed"].Rate
	stats := &catalog.Stats{Tables: map[string]catalog.TableStats{}}
	for table, source := range w.Data.Sources {
		t := catalog.TableStats{RowsPerSecond: total / float64(len(w.Data.Sources)), Columns: map[string]catalog.ColumnStats{}}
		if total > 0 && source.Series > 0 && source.Interval > 0 {
			t.RowsPerSecond = source.Series * 1000 / source.Interval
		}
		if source.Rows > 0 {
			t.Rows = &source.Rows
		}
		for _, c := range countedColumns(queries) {
			if c.Table.Name == table {
				t.Columns[c.Name] = catalog.ColumnStats{Distinct: source.MaxDistinct}
			}
		}
		for column, distinct := range source.Distinct {
			t.Columns[column] = catalog.ColumnStats{Distinct: distinct}
		}
		stats.Tables[table] = t
	}
	return b.addStats(name, stats)
}

// countedColumns lists the columns whose distinct values the queries count.
func countedColumns(queries []*space.Query) []*catalog.Column {
	var counted []*catalog.Column
	for _, q := range queries {
		for _, d := range q.Rel.Defs {
			if d.Expr.Agg != nil && d.Expr.Agg.Distinct && len(d.Expr.Args) > 0 && d.Expr.Args[0].Base() != nil {
				counted = append(counted, d.Expr.Args[0].Col.Base)
			}
		}
	}
	return counted
}
