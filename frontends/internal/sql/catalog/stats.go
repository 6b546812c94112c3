package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/internal/jsonfile"
	"github.com/coplan/coplan/internal/suggest"
)

// StatsFormat is the value of a statistics file's "format" key.
const StatsFormat = "coplan-sql-stats/1"

// maxRows keeps products of row counts finite.
const maxRows = 1e15

// Stats is a statistics file. Keys that it does not define are ignored.
type Stats struct {
	Format string `json:"format,omitempty"`
	// Withheld is set if the values and extremes of columns were left out.
	Withheld bool                  `json:"values_withheld,omitempty"`
	Tables   map[string]TableStats `json:"tables"`
}

// TableStats describes a table's data.
type TableStats struct {
	Rows          *float64               `json:"rows,omitempty"`
	RowsPerSecond float64                `json:"rows_per_second,omitempty"`
	Columns       map[string]ColumnStats `json:"columns,omitempty"`
}

// ColumnStats describes a column's data. A zero is unknown.
type ColumnStats struct {
	Distinct     float64 `json:"distinct,omitempty"`
	NullFraction float64 `json:"null_fraction,omitempty"`
	Width        float64 `json:"width,omitempty"`
	// Toast bounds the mean bytes of a value that are stored out of line, where Width counts only a pointer.
	Toast float64 `json:"toast,omitempty"`
	Min   Bound   `json:"min,omitempty"`
	Max   Bound   `json:"max,omitempty"`
	// Days bounds the time between the extremes of a date or a time, where those are withheld.
	Days float64 `json:"days,omitempty"`
	// Common gives the share of rows that have each frequent value.
	Common map[string]float64 `json:"common,omitempty"`
	// Shares are those of the frequent values that Common does not name.
	Shares []float64 `json:"shares,omitempty"`
	// Withheld is that of the file.
	Withheld bool `json:"-"`
}

// Bound is a number, date or time, as text.
type Bound string

// UnmarshalJSON takes a number or a string.
func (b *Bound) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*b = Bound(text)
	return nil
}

// Number places a value on a line: dates and times are seconds since 1970.
func (b Bound) Number() (float64, bool) {
	if v, err := strconv.ParseFloat(string(b), 64); err == nil {
		return v, !math.IsNaN(v) && !math.IsInf(v, 0)
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, string(b)); err == nil {
			return float64(t.Unix()), true
		}
	}
	return 0, false
}

// ParseStats reads a statistics file.
func ParseStats(name string, data []byte) (*Stats, error) {
	var s Stats
	if err := jsonfile.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	if s.Format != "" && s.Format != StatsFormat {
		return nil, fmt.Errorf("%s: format is %q; this release reads %q", name, s.Format, StatsFormat)
	}
	if s.Tables == nil {
		return nil, fmt.Errorf(`%s: no "tables": this is not a statistics file`, name)
	}
	return &s, nil
}

// AddStats attaches statistics, and returns a note for each name that the schema lacks, or bound that it cannot read.
func (c *Catalog) AddStats(name string, s *Stats) (notes []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(s.Tables)) {
		stats := s.Tables[key]
		if err := stats.check(); err != nil {
			return nil, fmt.Errorf("%s: table %q: %w", name, key, err)
		}
		t := c.exactly("", key)
		if all := c.Namesakes("", key); t == nil && len(all) == 1 {
			t = all[0]
		}
		if i := slices.IndexFunc(c.Tables, func(t *Table) bool { return t.Schema+"."+t.Name == key || "public."+t.FullName() == key }); i >= 0 {
			t = c.Tables[i]
		}
		if _, bare, ok := strings.Cut(key, "."); t == nil && ok && s.Tables[bare].Rows == nil {
			t = c.exactly("", bare) // The schema file may leave the search path to say where tables are.
			if t != nil && t.Schema != "" {
				t = nil
			}
		}
		if t == nil {
			notes = append(notes, fmt.Sprintf("%s: table %q is not in the schema%s", name, key, suggest.Hint(key, c.TableNames())))
			continue
		}
		if stats.Rows != nil {
			t.Rows = *stats.Rows
		}
		t.RowsPerSecond = cmp.Or(stats.RowsPerSecond, t.RowsPerSecond)
		for _, column := range slices.Sorted(maps.Keys(stats.Columns)) {
			if col := t.Column(column); col != nil {
				col.Stats = stats.Columns[column]
				col.Width = cmp.Or(col.Stats.Width, col.Width)
				col.Stats.Withheld = s.Withheld
				if bound := lists.Find([]Bound{col.Stats.Min, col.Stats.Max}, Bound.unreadable); bound != "" {
					notes = append(notes, fmt.Sprintf("%s: column %s.%s: the bound %q is ignored; write a number, or a date as 2024-12-31",
						name, key, column, bound))
				}
			} else if t.Opaque == "" {
				notes = append(notes, fmt.Sprintf("%s: column %s.%s is not in the schema%s", name, key, column, suggest.Hint(column, t.ColumnNames())))
			}
		}
	}
	return notes, nil
}

func (b Bound) unreadable() bool {
	_, ok := b.Number()
	return b != "" && !ok
}

func (s TableStats) check() error {
	outside := func(v, limit float64) bool { return v < 0 || v > limit }
	if s.Rows != nil && outside(*s.Rows, maxRows) || outside(s.RowsPerSecond, maxRows) {
		return fmt.Errorf("rows and rows_per_second must be from 0 to %g", maxRows)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Columns)) {
		c := s.Columns[name]
		if outside(c.Distinct, maxRows) || outside(c.Width, maxRows) || outside(c.Toast, maxRows) || outside(c.Days, maxRows) {
			return fmt.Errorf("column %q: distinct, width, toast and days must be from 0 to %g", name, maxRows)
		}
		shares := slices.AppendSeq(append([]float64{c.NullFraction}, c.Shares...), maps.Values(c.Common))
		if slices.ContainsFunc(shares, func(v float64) bool { return outside(v, 1) }) {
			return fmt.Errorf("column %q: null_fraction, shares and those in common must be from 0 to 1", name)
		}
	}
	return nil
}
