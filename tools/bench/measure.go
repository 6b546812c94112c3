package main

import (
	"context"
	"encoding/json"
	"log"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/memo"
)

type task struct {
	// Table and Workload are positions.
	Table, Workload int
	Solver          string
	Formulation     coplan.Formulation
	Strategy        coplan.Strategy
	Deadline        time.Duration
	Gap             float64
}

func (t task) workload() workload { return tables[t.Table].workloads[t.Workload] }

// sample is the gap at some second of a search.
type sample struct{ Seconds, Gap float64 }

type result struct {
	// Failure is empty if there is a plan.
	Failure string
	// Reached is set if the gap is the one that was asked for, and Proven if that is the default.
	Reached, Proven bool
	Cost, Gap       float64
	Seconds         float64
	PeakMB          float64
	// Trace starts with the first plan.
	Trace []sample
}

// measure runs a task in a child process, within 8 GiB of address space on Linux.
func measure(t task) (r result) {
	self, err := os.Executable()
	text, _ := json.Marshal(t) // plain fields
	cmd := exec.Command(self, "-child", string(text))
	if runtime.GOOS == "linux" {
		cmd = exec.Command("sh", append([]string{"-c", `ulimit -v 8388608 && exec "$@"`, "sh"}, cmd.Args...)...)
	}
	var out []byte
	if err == nil {
		out, err = cmd.Output()
	}
	if err == nil {
		err = json.Unmarshal(out, &r)
	}
	if err != nil {
		r.Failure = err.Error()
	}
	log.Printf("%s, %s%s: %.3g s, gap %.3g, %.0f MB %s", t.workload().name, t.Formulation, t.Strategy, r.Seconds, r.Gap, r.PeakMB, r.Failure)
	return r
}

func serve(text string) error {
	var t task
	if err := json.Unmarshal([]byte(text), &t); err != nil {
		return err
	}
	m := t.workload().memo()
	opts := coplan.Options{Formulation: t.Formulation, Strategy: t.Strategy, Gap: t.Gap}
	if t.Solver != "" {
		solver, err := backends.ByName(t.Solver)
		if err != nil {
			return err
		}
		opts.Solver = solver
	}
	return json.NewEncoder(os.Stdout).Encode(timed(m, opts, t.Deadline))
}

func timed(m *memo.Memo, opts coplan.Options, deadline time.Duration) (r result) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	opts.Progress = func(p coplan.Progress) {
		if !math.IsInf(p.Cost, 1) {
			r.Trace = append(r.Trace, sample{time.Since(start).Seconds(), p.Gap()})
		}
	}
	s, err := coplan.Select(ctx, m, opts)
	r.Seconds = time.Since(start).Seconds()
	r.PeakMB = peakMB()
	if err != nil {
		r.Failure = err.Error()
		return r
	}
	r.Cost = s.Cost
	r.Gap = s.Gap()
	r.Reached = s.Status == coplan.Optimal
	r.Proven = r.Reached && opts.Gap == 0
	r.Trace = append(r.Trace, sample{r.Seconds, r.Gap})
	return r
}

// fromProc returns what a pattern captures in a file of Linux's /proc, or "".
func fromProc(file, pattern string) string {
	text, _ := os.ReadFile("/proc/" + file) // other systems have none
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

func peakMB() float64 {
	kB, _ := strconv.ParseFloat(fromProc("self/status", `VmHWM:\s*(\d+)`), 64) // 0 if unknown
	return kB / 1024
}
