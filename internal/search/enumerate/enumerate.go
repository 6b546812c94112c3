// Package enumerate finds the cheapest plan by checking every one.
//
// It works from the memo alone, with none of the search's reductions, which
// makes it the oracle that they are tested against.
package enumerate

import (
	"context"
	"fmt"
	"slices"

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
	choice map[plan.Slot]int32
	open   map[contexts.Vertex]bool
	visit  func() error
	steps  int
	limit  int
}

// Each calls visit with every well-formed plan of the queries, legal or not.
// It refuses, before the first call, if there are more than limit plans.
func Each(ctx context.Context, checker *check.Checker, queries []int32, limit int, visit func(*check.Plan)) error {
	var todo *need
	for _, q := range slices.Backward(queries) {
		todo = push(todo, plan.QueryContext(q), checker.Index.Outputs[q])
	}
	e := enumerator{ctx: ctx, index: checker.Index, choice: map[plan.Slot]int32{}, open: map[contexts.Vertex]bool{}, limit: limit}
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
		p, err := checker.Plan(queries, func(_ int32, at plan.Slot) int32 { return e.choice[at] })
		if err != nil {
			return err
		}
		visit(p)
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
