package main

import (
	"context"
	"flag"
	"io"
	"slices"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/explain"
	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/report"
	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/internal/cli"
	"github.com/coplan/coplan/internal/report/page"
	"github.com/coplan/coplan/internal/suggest"
	"github.com/coplan/coplan/memo"
)

type planFlags struct {
	*batchFlags
	memoPath, htmlPath, whyNot string
	candidates                 bool
}

func planCommand(fs *flag.FlagSet) cli.Action {
	f := &planFlags{batchFlags: newBatchFlags(fs)}
	fs.Func("max-error", "the relative `error` that queries accept unless they say otherwise (default exact)", parseInto(&f.input.Accuracy.MaxError, batch.ParseShare))
	fs.Func("failure-probability", "the `chance` of a greater error that they accept (default 0.01)", parseInto(&f.input.Accuracy.FailureProbability, batch.ParseShare))
	fs.BoolVar(&f.candidates, "candidates", false, "also list every candidate, with the id that --why-not takes")
	fs.StringVar(&f.memoPath, "emit-memo", "", "also write the memo to this `file`")
	fs.StringVar(&f.htmlPath, "html", "", "also write the plan as a web page to this `file`")
	fs.StringVar(&f.whyNot, "why-not", "", "also solve with this `candidate` forced, and say what that costs or what forbids it")
	return f.run
}

func (f *planFlags) run(ctx context.Context, env cli.Env, args []string) error {
	p, err := f.build(ctx, env, args, f.memoPath, f.htmlPath)
	if err != nil {
		return err
	}
	if ids := candidateIDs(p.space.Memo); f.whyNot != "" && !slices.Contains(ids, f.whyNot) {
		return cli.Usagef("there is no candidate %q%s; --candidates lists them", f.whyNot, suggest.Hint(f.whyNot, ids))
	}
	if f.memoPath != "" {
		if err := atomicfile.Write(f.memoPath, p.space.Memo.Write); err != nil {
			return err
		}
	}
	r, err := p.solve(ctx, env)
	if err != nil {
		return err
	}
	why, err := f.force(ctx, env, p, r)
	if err != nil {
		return err
	}
	if f.search.JSON {
		err = writeJSON(env.Stdout, r, why)
	} else {
		err = f.writeText(env.Stdout, r, why)
	}
	if err != nil || f.htmlPath == "" {
		return err
	}
	return page.WriteFile(f.htmlPath, p.space.Memo, r.Selection, page.Options{Dollars: true, Notes: pageNotes(r)})
}

func candidateIDs(m *memo.Memo) []string {
	var ids []string
	for _, g := range m.Groups {
		for _, c := range g.Candidates {
			ids = append(ids, c.ID)
		}
	}
	return ids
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

// force answers --why-not, with a deadline of its own.
func (f *planFlags) force(ctx context.Context, env cli.Env, p *planning, r *report.Report) (*explain.WhyNot, error) {
	if f.whyNot == "" {
		return nil, nil
	}
	why := &explain.WhyNot{Candidate: f.whyNot, Plan: r.Selection}
	if r.Runs(f.whyNot) {
		return why, nil
	}
	opts := p.opts
	opts.Require = f.whyNot
	return why, why.Forced(f.search.Select(ctx, env, time.Now(), p.space.Memo, opts))
}

func (f *planFlags) writeText(w io.Writer, r *report.Report, why *explain.WhyNot) error {
	if f.candidates {
		if err := r.WriteCandidates(w); err != nil {
			return err
		}
	}
	if err := r.Write(w); err != nil || why == nil {
		return err
	}
	return r.WriteWhyNot(w, why)
}

func writeJSON(w io.Writer, r *report.Report, why *explain.WhyNot) error {
	return cli.WriteJSON(w, struct {
		*coplan.Selection
		SQL         []report.QueryFacts `json:"sql_queries"`
		Assumptions []string            `json:"assumptions,omitempty"`
		Notes       []string            `json:"notes,omitempty"`
		WhyNot      *explain.WhyNot     `json:"why_not,omitempty"`
	}{r.Selection, r.Facts(), r.Assumptions, r.Notes, why})
}
