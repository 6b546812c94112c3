package main

import (
	"context"
	"fmt"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/backends"
	"github.com/coplan/coplan/internal/memogen"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
)

// anatomy is what the parts of the search are worth on one memo.
type anatomy struct {
	queries int
	// Edges before and after the reductions; of those after, how many are in the
	// largest component, and how many in private subtrees.
	edges, reduced, largest, private int
	components                       int
	flow, plain                      whole
}

// whole is one formulation's model of a whole memo; rootLP is 0 if not solved.
type whole struct {
	variables, rows int
	rootLP, seconds float64
}

// ingredients takes the first memo of each size apart.
func ingredients(sizes []size) ([]anatomy, error) {
	var list []anatomy
	for _, s := range sizes {
		a, m := anatomy{queries: s.queries}, memogen.Dashboard(s.queries, 1)
		err := a.countEdges(m)
		if err == nil && s.queries <= 100 {
			a.flow, err = relaxWhole(m, coplan.Flow, s.deadline)
		}
		if err == nil && s.queries <= 30 {
			a.plain, err = relaxWhole(m, coplan.Plain, s.deadline)
		}
		if err != nil {
			return nil, fmt.Errorf("%d queries: %w", s.queries, err)
		}
		list = append(list, a)
	}
	return list, nil
}

func (a *anatomy) countEdges(m *memo.Memo) error {
	space, err := contexts.Build(context.Background(), m, contexts.Options{})
	if err != nil {
		return err
	}
	a.edges = space.Size()
	if space, err = contexts.Build(context.Background(), m, contexts.Options{DropDominated: true}); err != nil {
		return err
	}
	components := space.Components()
	a.reduced, a.components, a.largest = space.Size(), len(components), components[0].Size()
	return nil
}

func relaxWhole(m *memo.Memo, f coplan.Formulation, deadline time.Duration) (whole, error) {
	model, err := coplan.Export(context.Background(), m, coplan.Options{Formulation: f})
	if err != nil {
		return whole{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	p, start := model.Problem(), time.Now()
	res, err := lp.Solve(ctx, p.Model(), backends.Default(), lp.Options{Relax: true})
	w := whole{variables: p.NumVars(), rows: p.NumRows(), seconds: time.Since(start).Seconds()}
	if err == nil && res.Status == lp.Optimal {
		w.rootLP = res.Objective / p.Scale
	}
	return w, err
}
