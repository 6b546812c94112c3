package verify

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/internal/human"
)

// Format is the value of a report's "format" key.
const Format = "coplan-sql-verify/1"

// Work is the server's time, and the blocks that it read or wrote to temporary files.
type Work struct {
	MS      float64 `json:"ms"`
	Buffers float64 `json:"buffers"`
}

func (w Work) plus(other Work, share float64) Work {
	return Work{w.MS + share*other.MS, w.Buffers + share*other.Buffers}
}

// Measure is a number of rows, and the work that gave them.
type Measure struct {
	Rows int64 `json:"rows"`
	Work
}

// Query compares one query with its statement in the script.
type Query struct {
	ID string `json:"id"`
	// AsWritten is set if the two have the same text.
	AsWritten bool `json:"as_written"`
	Same      bool `json:"same"`
	// Difference is empty if Same is set.
	Difference string  `json:"difference,omitempty"`
	Original   Measure `json:"original"`
	// Script includes an equal share of each spool that the query depends on.
	Script Measure `json:"script"`
}

// Spool is a temporary table of the script.
type Spool struct {
	Name    string   `json:"name"`
	Readers []string `json:"queries"`
	Measure
}

// Report is the outcome of [Run].
type Report struct {
	Format string `json:"format"`
	// Same is set if every query gave the same rows.
	Same     bool    `json:"same"`
	Queries  []Query `json:"queries"`
	Spools   []Spool `json:"spools"`
	Original Work    `json:"original"`
	Script   Work    `json:"script"`
	// LeftOut has the statements that were not run.
	LeftOut []Omission `json:"left_out,omitempty"`
	Notes   []string   `json:"notes,omitempty"`
}

// Omission is a statement that was left out.
type Omission struct {
	ID     string `json:"id"`
	Place  string `json:"place"`
	Reason string `json:"reason"`
}

func (r *Report) leaveOut(q *space.Query, reason string) {
	r.LeftOut = append(r.LeftOut, Omission{q.ID, q.Place, reason})
}

// add compares a query with the script's, which is nil if the script failed before its end.
func (r *Report) add(query *space.Query, asWritten bool, want, got *outcome, failure error) {
	q := Query{ID: query.ID, AsWritten: asWritten, Original: Measure{want.count, want.Work}}
	if got == nil {
		q.Difference = "in the script, " + failure.Error()
	} else {
		q.Difference = want.differs(got.answer)
		q.Script = Measure{got.count, got.Work}
	}
	for _, spool := range r.Spools {
		if slices.Contains(spool.Readers, q.ID) {
			q.Script.Work = q.Script.plus(spool.Work, 1/float64(len(spool.Readers)))
		}
	}
	q.Same = q.Difference == ""
	r.Same = r.Same && q.Same
	r.Original = r.Original.plus(q.Original.Work, 1)
	r.Script = r.Script.plus(q.Script.Work, 1)
	r.Queries = append(r.Queries, q)
}

// Write writes the report as text.
func (r *Report) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(name, rows string, before, after Work, verdict string) {
		fmt.Fprintf(table, "%s\t%s\t%.1f → %.1f\t%.0f → %.0f\t%s\n", strings.ReplaceAll(human.Plain(name), "\t", " "),
			rows, before.MS, after.MS, before.Buffers, after.Buffers, verdict)
	}
	fmt.Fprintln(table, "query\trows\tms\tbuffers\toriginal → script")
	for _, q := range r.Queries {
		rows, verdict := fmt.Sprint(q.Original.Rows), "same rows"
		if !q.Same {
			rows, verdict = fmt.Sprintf("%d → %d", q.Original.Rows, q.Script.Rows), "DIFFERENT"
		}
		if q.AsWritten {
			verdict += ", as written"
		}
		line(q.ID, rows, q.Original.Work, q.Script.Work, verdict)
	}
	line("all", "", r.Original, r.Script, "")
	err := table.Flush()
	r.writeDetails(out)
	return cmp.Or(err, out.Flush())
}

func (r *Report) writeDetails(out io.Writer) {
	linef := func(format string, args ...any) { fmt.Fprintln(out, human.Plain(fmt.Sprintf(format, args...))) }
	if len(r.Spools) > 0 {
		linef("")
		linef("Spools, which are counted above in equal shares")
	}
	for _, s := range r.Spools {
		linef("  %s: %d rows, %.1f ms, %.0f buffers, for %s", s.Name, s.Rows, s.MS, s.Buffers, human.Names(s.Readers))
	}
	linef("")
	for _, q := range r.Queries {
		if !q.Same {
			linef("%s: %s", q.ID, q.Difference)
		}
	}
	for _, o := range r.LeftOut {
		linef("Left out: %s (%s): %s", o.ID, o.Place, o.Reason)
	}
	for _, note := range r.Notes {
		linef("Note: %s", note)
	}
	if r.Same && len(r.LeftOut) > 0 {
		linef("%s ran, with the same rows; %d did not. --commit-writes runs the writers, for good.",
			human.Count(len(r.Queries), "statement", "statements"), len(r.LeftOut))
	} else if r.Same {
		linef("Every query gives the same rows.")
	}
}
