package work

import "context"

// Task is a coroutine: a function that runs one step at a time, and is paused in between.
// It has a goroutine of its own, as what it calls may lock that to its thread.
type Task struct {
	meter
	// start is nil once the first step has begun.
	start          func()
	cancel         context.CancelFunc
	resume, paused chan struct{}
	stopping, done bool
	err            error
}

// NewTask returns a task that has not started. What it spends counts in no limit of ctx:
// the caller of Step spends that, in an order of its choice.
func NewTask(ctx context.Context, run func(context.Context) error) *Task {
	t := &Task{resume: make(chan struct{}), paused: make(chan struct{})}
	t.meter = meter{task: true, exhausted: t.pause}
	t.start = func() {
		ctx, t.cancel = context.WithCancel(ctx)
		go func() {
			defer close(t.paused)
			t.err = run(context.WithValue(ctx, meterKey{}, &t.meter))
			t.done = true
			t.cancel()
		}()
	}
	return t
}

func (t *Task) pause() {
	if !t.stopping {
		t.paused <- struct{}{}
		<-t.resume
	}
}

// Step runs the task until it has spent some ticks, pauses or ends. It returns what it spent, which may be more.
func (t *Task) Step(ticks int64) int64 {
	before := t.spent
	t.quota = before + ticks
	if start := t.start; start != nil {
		t.start = nil
		start()
	} else {
		t.resume <- struct{}{}
	}
	<-t.paused
	return t.spent - before
}

// Done reports whether the task has ended, and with what error.
func (t *Task) Done() (done bool, err error) { return t.done, t.err }

// Stop ends the task's context, and waits for it to return.
func (t *Task) Stop() {
	if t.start == nil && !t.done {
		t.stopping = true
		t.cancel()
		t.Step(0)
	}
}

// Pause is [Spend], but always ends the present step of the task that ctx belongs to.
func Pause(ctx context.Context, ticks int) error {
	for m := meterOf(ctx); m != nil; m = m.outer {
		if m.task {
			m.quota = 0
		}
	}
	return Spend(ctx, ticks)
}
