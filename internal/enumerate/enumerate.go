// Package enumerate finds the cheapest plan by judging every one.
//
// It works from the memo alone, with none of the search's reductions, which
// makes it the oracle that they are tested against.
package enumerate

import (
	"context"
	"fmt"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/judge"
)

// need is an input that is still to be served; needs form a shared list.
type need struct {
	context dag.Context
	input   int32
	next    *need
}

type enumerator struct {
	ctx    context.Context
	j      *judge.Judge
	choice dag.Choice
	open   map[contexts.Place]bool
	visit  func() error
	steps  int
	limit  int
}

// Each calls visit with every well-formed plan of the queries and its verdict.
// It refuses, before the first call, if there are more than limit plans.
func Each(ctx context.Context, j *judge.Judge, queries []int32, limit int, visit func(*dag.Graph, *judge.Verdict)) error {
	var todo *need
	for _, q := range slices.Backward(queries) {
		todo = push(todo, dag.InQuery.Of(q), j.Memo.Outputs[q])
	}
	e := enumerator{ctx: ctx, j: j, choice: dag.Choice{}, open: map[contexts.Place]bool{}, limit: limit}
	plans := 0
	e.visit = func() error {
		if plans++; plans > limit {
			return e.tooMany()
		}
		return nil
	}
	if err := e.serve(todo); err != nil {
		return err
	}
	e.steps, e.visit = 0, func() error {
		g, err := e.choice.Graph(j.Memo, queries)
		if err != nil {
			return err
		}
		verdict, err := j.Weigh(g)
		if err != nil {
			return err
		}
		visit(g, verdict)
		return ctx.Err()
	}
	return e.serve(todo)
}

func (e *enumerator) tooMany() error {
	return fmt.Errorf("%w to enumerate: the limit is %d plans", contexts.ErrTooLarge, e.limit)
}

func push(todo *need, k dag.Context, inputs []int32) *need {
	for _, in := range inputs {
		todo = &need{k, in, todo}
	}
	return todo
}

func (e *enumerator) serve(todo *need) error {
	// Dead ends count too, or a memo with no plan could take for ever.
	if e.steps++; e.steps > 32*e.limit {
		return e.tooMany()
	}
	if e.steps%1024 == 0 && e.ctx.Err() != nil {
		return e.ctx.Err()
	}
	if todo == nil {
		return e.visit()
	}
	in := &e.j.Memo.Inputs[todo.input]
	for _, cand := range in.From {
		if err := e.read(todo, dag.Slot{Context: todo.context, Group: in.Group}, cand); err != nil {
			return err
		}
	}
	return nil
}

// read serves the first need with cand, if its slots allow, and then the rest.
func (e *enumerator) read(todo *need, at dag.Slot, cand int32) error {
	c, run := &e.j.Memo.Cands[cand], contexts.Place{Context: at.Context.Home(e.j.Memo, cand), Cand: cand}
	slots := []dag.Slot{at, {Context: run.Context, Group: at.Group}}
	if !c.Stateless() {
		slots = slots[:1]
	}
	for _, slot := range slots {
		if chosen, ok := e.choice[slot]; !ok {
			e.choice[slot] = cand
			defer delete(e.choice, slot)
		} else if chosen != cand {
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
