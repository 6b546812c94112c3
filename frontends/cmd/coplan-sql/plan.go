package main

import (
	"context"
	"flag"
	"io"
	"slices"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/report"
	"github.com/coplan/coplan/frontends/internal/whynot"
	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/internal/suggest"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report/page"
)

type planFlags struct {
	*planning
	memoPath, htmlPath, whyNot string
	candidates                 bool
}

func planCommand(fs *flag.FlagSet) cli.Action {
	f := &planFlags{planning: newPlanning(fs)}
	fs.Func("max-error", "the relative `error` that queries accept unless they say otherwise (default exact)", parseInto(&f.input.Accuracy.MaxError, batch.ParseShare))
	fs.Func("failure-probability", "the `chance` of a greater error that they accept (default 0.01)", parseInto(&f.input.Accuracy.FailureProbability, batch.ParseShare))
	fs.BoolVar(&f.candidates, "candidates", false, "also list every candidate, with the id that --why-not takes")
	fs.StringVar(&f.memoPath, "emit-memo", "", "also write the memo to this `file`")
	fs.StringVar(&f.htmlPath, "html", "", "also write the plan as a web page to this `file`")
	fs.StringVar(&f.whyNot, "why-not", "", "also solve with this `candidate` forced, and say what that costs or what forbids it")
	return f.run
}

func (f *planFlags) run(ctx context.Context, env cli.Env, args []string) error {
	if err := f.build(ctx, env, args, f.memoPath, f.htmlPath); err != nil {
		return err
	}
	if ids := candidateIDs(f.space.Memo); f.whyNot != "" && !slices.Contains(ids, f.whyNot) {
		return cli.Usagef("there is no candidate %q%s; --candidates lists them", f.whyNot, suggest.Hint(f.whyNot, ids))
	}
	if f.memoPath != "" {
		if err := atomicfile.Write(f.memoPath, f.space.Memo.Write); err != nil {
			return err
		}
	}
	r, err := f.solve(ctx, env)
	if err != nil {
		return err
	}
	why, err := whynot.Ask(f.whyNot, r.Selection, func() (*coplan.Selection, error) {
		f.opts.RequireAll = []string{f.whyNot}
		return f.search.Select(ctx, env, time.Now(), f.space.Memo, f.opts) // with a deadline of its own
	})
	if err != nil {
		return err
	}
	if f.search.JSON {
		err = writeJSON(env.Stdout, r, why)
	} else {
		err = whynot.WriteText(env.Stdout, r, f.candidates, why)
	}
	if err != nil || f.htmlPath == "" {
		return err
	}
	return page.WriteFile(f.htmlPath, f.space.Memo, r.Selection, page.Options{Dollars: true, Notes: pageNotes(r)})
}

func candidateIDs(m *memo.Memo) []string {
	candidates := lists.FlatMap(m.Groups, func(g memo.Group) []memo.Candidate { return g.Candidates })
	return lists.Map(candidates, func(c memo.Candidate) string { return c.ID })
}

func pageNotes(r *report.Report) []string {
	notes := slices.Clone(r.Notes)
	for _, assumed := range r.Assumptions {
		notes = append(notes, "assumed: "+assumed)
	}
	for _, f := range r.Facts() {
		notes = append(notes, f.ID+": "+f.Summary())
	}
	return notes
}

func writeJSON(w io.Writer, r *report.Report, why *whynot.Answer) error {
	return cli.WriteJSON(w, struct {
		*coplan.Selection
		SQL         []report.QueryFacts `json:"sql_queries"`
		Assumptions []string            `json:"assumptions,omitempty"`
		Notes       []string            `json:"notes,omitempty"`
		WhyNot      *whynot.Answer      `json:"why_not,omitempty"`
	}{r.Selection, r.Facts(), r.Assumptions, r.Notes, why})
}
