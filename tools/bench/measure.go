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
	"github.com/coplan/coplan/internal/backends"
	"github.com/coplan/coplan/internal/memogen"
)

type task struct {
	method
	Queries  int
	Seed     uint64
	Deadline time.Duration
	Gap      float64
}

// sample is the gap at some second of a search.
type sample struct{ Seconds, Gap float64 }

type result struct {
	// Failure is empty if there is a plan.
	Failure               string
	Proven                bool
	Cost, Bound, Gap      float64
	Seconds, BuildSeconds float64
	PeakMB                float64
	Candidates            int
	// Trace starts with the first plan.
	Trace []sample
}

// secondsTo is when the gap first fell to a level, or +Inf.
func (r result) secondsTo(gap float64) float64 {
	for _, s := range r.Trace {
		if s.Gap <= gap {
			return s.Seconds
		}
	}
	return math.Inf(1)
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
	log.Printf("%d queries, seed %d, %s on %s: %.3g s, gap %.3g, %.0f MB %s", t.Queries, t.Seed, t.Label, t.Solver, r.Seconds, r.Gap, r.PeakMB, r.Failure)
	return r
}

func serve(text string) error {
	var t task
	if err := json.Unmarshal([]byte(text), &t); err != nil {
		return err
	}
	m := memogen.Dashboard(t.Queries, t.Seed)
	var r result
	for _, g := range m.Groups {
		r.Candidates += len(g.Candidates)
	}
	start := time.Now()
	solver, err := backends.ByName(t.Solver)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), t.Deadline)
	defer cancel()
	s, err := coplan.Select(ctx, m, coplan.Options{
		Solver: solver, Formulation: t.Formulation, Strategy: t.Strategy, Gap: t.Gap,
		Progress: func(p coplan.Progress) {
			if !math.IsInf(p.Cost, 1) {
				r.Trace = append(r.Trace, sample{time.Since(start).Seconds(), p.Gap()})
			}
		},
	})
	if r.Seconds, r.PeakMB = time.Since(start).Seconds(), peakMB(); err != nil {
		r.Failure = err.Error()
	} else {
		r.Cost, r.Bound, r.Gap, r.BuildSeconds = s.Cost, s.LowerBound, s.Gap(), s.Search.BuildMS/1000
		r.Proven, r.Trace = s.Status == coplan.Optimal && t.Gap == 0, append(r.Trace, sample{r.Seconds, s.Gap()})
	}
	return json.NewEncoder(os.Stdout).Encode(r)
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
