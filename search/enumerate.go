package search

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// need is an input that is still to be served; needs form a shared list.
type need struct {
	context plan.ContextID
	input   int32
	next    *need
}

type enumerator struct {
	ctx    context.Context
	index  *memo.Index
	choice plan.Choices
	open   map[contexts.Vertex]bool
	visit  func() error
	steps  int
	limit  int
}

// exhaust finds the cheapest plan by checking every one.
func (s *search) exhaust(ctx context.Context, queries []int32) error {
	start := time.Now()
	err := Enumerate(ctx, s.checker, queries, maxPlans, func(p *check.Plan) {
		if p.Err() == nil && p.Objective < s.cost {
			s.record([]*check.Plan{p}, p.Objective, 0)
		}
		_ = s.spend(ctx, int64(ticksToCheck*len(p.Runs))) // Enumerate looks at ctx
	})
	s.stats.Solve += time.Since(start)
	switch {
	case err != nil:
		return err
	case s.plans == nil:
		return &InfeasibleError{queries}
	}
	s.record(nil, s.cost, s.cost)
	// For the report only: what each query would cost by itself.
	space, err := s.buildSpace(ctx, s.checker, queries)
	if s.pruned = nil; err == nil && s.checker.Objective.Name() == "" {
		_, s.solo, err = Reference(ctx, space)
	}
	return err
}

// Enumerate calls visit with every well-formed plan of the queries, legal or not. It refuses,
// before the first call, if there are more than limit. It works from the memo alone, with none of
// the search's reductions, which makes it the oracle that they are tested against.
func Enumerate(ctx context.Context, checker *check.Checker, queries []int32, limit int, visit func(*check.Plan)) error {
	var todo *need
	for _, q := range slices.Backward(queries) {
		todo = push(todo, plan.QueryContext(q), checker.Index.Outputs[q])
	}
	e := enumerator{ctx: ctx, index: checker.Index, choice: plan.Choices{}, open: map[contexts.Vertex]bool{}, limit: limit}
	plans := 0
	e.visit = func() error {
		plans++
		if plans > limit {
			return e.tooMany()
		}
		return nil
	}
	if err := e.serve(todo); err != nil {
		return err
	}
	e.steps = 0
	e.visit = func() error {
		// Only choices that go round a cycle make no plan.
		if p, err := checker.Plan(queries, e.choice.Choose); err == nil {
			visit(p)
		}
		return ctx.Err()
	}
	return e.serve(todo)
}

func (e *enumerator) tooMany() error {
	return fmt.Errorf("%w to enumerate: the limit is %d plans", contexts.ErrTooLarge, e.limit)
}

func push(todo *need, k plan.ContextID, inputs []int32) *need {
	for _, in := range inputs {
		todo = &need{k, in, todo}
	}
	return todo
}

func (e *enumerator) serve(todo *need) error {
	// Dead ends count too, or a memo with no plan could take for ever.
	e.steps++
	if e.steps > 32*e.limit {
		return e.tooMany()
	}
	if e.steps%1024 == 0 && e.ctx.Err() != nil {
		return e.ctx.Err()
	}
	if todo == nil {
		return e.visit()
	}
	in := &e.index.Inputs[todo.input]
	for _, candidate := range in.From {
		if err := e.read(todo, plan.Slot{Context: todo.context, Group: in.Group}, candidate); err != nil {
			return err
		}
	}
	return nil
}

// read serves the first need with candidate, if its slots allow, and then the rest.
func (e *enumerator) read(todo *need, at plan.Slot, candidate int32) error {
	c := &e.index.Candidates[candidate]
	run := contexts.Vertex{Context: at.Context.Home(e.index, candidate), ID: candidate}
	slots := []plan.Slot{at, {Context: run.Context, Group: at.Group}}
	if !c.Stateless() {
		slots = slots[:1]
	}
	for _, slot := range slots {
		if chosen, ok := e.choice[slot]; !ok {
			e.choice[slot] = candidate
			defer delete(e.choice, slot)
		} else if chosen != candidate {
			return nil
		}
	}
	if e.open[run] {
		return e.serve(todo.next)
	}
	e.open[run] = true
	defer delete(e.open, run)
	return e.serve(push(todo.next, run.Context, c.In))
}
