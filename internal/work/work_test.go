package work_test

import (
	"context"
	"errors"
	"testing"

	"github.com/coplan/coplan/internal/work"
)

func TestAnInnerLimitCountsInTheOuter(t *testing.T) {
	outer, cancel := work.Limit(t.Context(), 100)
	defer cancel()
	inner, cancel := work.Limit(outer, 1000)
	defer cancel()
	if err := work.Spend(inner, 60); err != nil || work.Left(inner) != 40 {
		t.Fatalf("%d are left: %v", work.Left(inner), err)
	}
	if err := work.Spend(inner, 60); err == nil || !errors.Is(context.Cause(outer), work.ErrLimit) {
		t.Errorf("got %v, with the cause %v", err, context.Cause(outer))
	}
}

func TestATaskPausesAtItsQuota(t *testing.T) {
	turns := 0
	task := work.NewTask(t.Context(), func(ctx context.Context) error {
		for {
			turns++
			if err := work.Spend(ctx, 10); err != nil {
				return err
			}
		}
	})
	for step := 1; step <= 3; step++ {
		if spent := task.Step(25); spent != 30 || turns != 3*step {
			t.Errorf("step %d spent %d, and ended after turn %d", step, spent, turns)
		}
	}
	task.Stop()
	if done, err := task.Done(); !done || !errors.Is(err, context.Canceled) {
		t.Errorf("after Stop: %t, %v", done, err)
	}
}
