package lptest

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/coplan/coplan/lp"
)

func workRepeats(solver lp.Solver) {
	first, second := solve(cover(0, plainCost), solver, lp.Options{}), solve(cover(0, plainCost), solver, lp.Options{})
	failIf(first.Work != second.Work || first.Work < 0, "the same solve took the work %v and %v", first.Work, second.Work)
}

// waitsChangeNothing stops the hard model at a checkpoint, with and without waiting at some before it.
func waitsChangeNothing(solver lp.Solver) {
	const checkpoints = 20
	m, _ := hard()
	var heard [2][]lp.Progress
	var results [2]*lp.Result
	for k := range heard {
		res := solve(m, solver, lp.Options{Checkpoint: func(now lp.Progress) bool {
			time.Sleep(time.Duration(k) * 10 * time.Millisecond)
			heard[k] = append(heard[k], now)
			return len(heard[k]) < checkpoints
		}})
		failIf(res.Status != lp.OtherLimit || res.Bound > hardOptimum+1e-3 || len(heard[k]) != checkpoints,
			"status %v with bound %v after %d checkpoints", res.Status, res.Bound, len(heard[k]))
		results[k] = res
	}
	failIf(!reflect.DeepEqual(heard[0], heard[1]) || fmt.Sprint(results[0]) != fmt.Sprint(results[1]),
		"waiting changed the checkpoints, or the result from %v to %v", results[0], results[1])
	last := lp.Progress{Objective: lp.Inf}
	for _, now := range heard[0] {
		isNew := now.Objective < last.Objective
		failIf(now.Work <= last.Work || now.Work > results[0].Work || now.Bound > hardOptimum+1e-3 || isNew != (now.Point != nil),
			"the checkpoint %v follows %v, in a solve of work %v", now, last, results[0].Work)
		last = now
	}
	failIf(!(results[0].Objective <= last.Objective),
		"the result's objective is %v, but a checkpoint heard of %v", results[0].Objective, last.Objective)
}

func cancelEndsAWait(solver lp.Solver) {
	m, _ := hard()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	res := must(lp.Solve(ctx, m, solver, lp.Options{Checkpoint: func(lp.Progress) bool {
		time.AfterFunc(limit/10, cancel)
		<-ctx.Done()
		return true
	}}))
	failIf(res.Status != lp.Interrupted || res.Bound > hardOptimum+1e-3,
		"status %v with bound %v, want %v", res.Status, res.Bound, lp.Interrupted)
}
