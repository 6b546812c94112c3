package lptest

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/coplan/coplan/lp"
)

func workChecks() []check {
	hasCheckpoint := func(f lp.Features) bool { return f.Checkpoint }
	return []check{
		{"work/repeats", workRepeats},
		{"checkpoint/waits", needs(hasCheckpoint, waitsChangeNothing)},
		{"checkpoint/cancel", needs(hasCheckpoint, cancelEndsAWait)},
	}
}

func workRepeats(solver lp.Solver) error {
	var work [2]float64
	for k := range work {
		res, err := solve(cover(0, plainCost), solver, lp.Options{})
		if err != nil {
			return err
		}
		work[k] = res.Work
	}
	if work[0] != work[1] || work[0] < 0 {
		return fmt.Errorf("the same solve took the work %v and %v", work[0], work[1])
	}
	return nil
}

// waitsChangeNothing stops the hard model at a checkpoint, with and without waiting at some before it.
func waitsChangeNothing(solver lp.Solver) error {
	const checkpoints = 20
	m, _ := hard()
	var heard [2][]lp.Progress
	var results [2]*lp.Result
	for k := range heard {
		res, err := solve(m, solver, lp.Options{Checkpoint: func(now lp.Progress) bool {
			time.Sleep(time.Duration(k) * 10 * time.Millisecond)
			heard[k] = append(heard[k], now)
			return len(heard[k]) < checkpoints
		}})
		if err != nil {
			return err
		}
		if res.Status != lp.OtherLimit || res.Bound > hardOptimum+1e-3 || len(heard[k]) != checkpoints {
			return fmt.Errorf("status %v with bound %v after %d checkpoints", res.Status, res.Bound, len(heard[k]))
		}
		results[k] = res
	}
	if !reflect.DeepEqual(heard[0], heard[1]) || fmt.Sprint(results[0]) != fmt.Sprint(results[1]) {
		return fmt.Errorf("waiting changed the checkpoints, or the result from %v to %v", results[0], results[1])
	}
	last := lp.Progress{Objective: lp.Inf}
	for _, now := range heard[0] {
		isNew := now.Objective < last.Objective
		if now.Work <= last.Work || now.Work > results[0].Work || now.Bound > hardOptimum+1e-3 || isNew != (now.Point != nil) {
			return fmt.Errorf("the checkpoint %v follows %v, in a solve of work %v", now, last, results[0].Work)
		}
		last = now
	}
	if !(results[0].Objective <= last.Objective) {
		return fmt.Errorf("the result's objective is %v, but a checkpoint heard of %v", results[0].Objective, last.Objective)
	}
	return nil
}

func cancelEndsAWait(solver lp.Solver) error {
	m, _ := hard()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	res, err := lp.Solve(ctx, m, solver, lp.Options{Checkpoint: func(lp.Progress) bool {
		time.AfterFunc(limit/10, cancel)
		<-ctx.Done()
		return true
	}})
	if err == nil && (res.Status != lp.Interrupted || res.Bound > hardOptimum+1e-3) {
		err = fmt.Errorf("status %v with bound %v, want %v", res.Status, res.Bound, lp.Interrupted)
	}
	return err
}
