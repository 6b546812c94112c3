// Testreport runs go test on whole modules. Unlike go test, it says which tests
// were skipped and why, so that a missing solver does not pass unnoticed.
//
//	testreport [go test flags] -- MODULE...
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

type event struct{ Action, Package, Test, Output string }

type report struct {
	w      io.Writer
	output map[event]string // of the tests still running
	counts map[string]int   // of tests, by outcome
	skips  map[string]int   // by reason
}

func main() {
	split := slices.Index(os.Args, "--")
	if split < 0 {
		fmt.Fprintln(os.Stderr, "usage: testreport [go test flags] -- MODULE...")
		os.Exit(2)
	}
	r := report{os.Stdout, map[event]string{}, map[string]int{}, map[string]int{}}
	var errs []error
	for _, module := range os.Args[split+1:] {
		errs = append(errs, r.test(module, os.Args[1:split]))
	}
	for _, reason := range slices.Sorted(maps.Keys(r.skips)) {
		fmt.Printf("skipped %d: %s\n", r.skips[reason], reason)
	}
	fmt.Printf("%d passed, %d failed, %d skipped\n", r.counts["pass"], r.counts["fail"], r.counts["skip"])
	if err := errors.Join(errs...); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func (r *report) test(module string, flags []string) error {
	cmd := exec.Command("go", slices.Concat([]string{"test", "-json"}, flags, []string{"./..."})...)
	cmd.Dir, cmd.Stderr = module, os.Stderr
	events, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadBytes('\n')
		if e := (event{}); json.Unmarshal(line, &e) == nil {
			r.note(e)
		} else {
			fmt.Fprintf(r.w, "%s", line)
		}
		if err != nil {
			return cmd.Wait()
		}
	}
}

var logged = regexp.MustCompile(`(?m)^\s+\S+\.go:\d+: (.*)$`)

func (r *report) note(e event) {
	key := event{Package: e.Package, Test: e.Test}
	switch {
	case e.Test == "" && e.Action == "fail":
		// A panic or a time-out leaves its test running.
		for test, output := range r.output {
			if test.Package == e.Package {
				fmt.Fprint(r.w, output)
			}
		}
	case e.Test == "":
		if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "?") {
			fmt.Fprint(r.w, e.Output)
		}
	case e.Action == "output":
		r.output[key] += e.Output
	case e.Action == "pass", e.Action == "fail", e.Action == "skip":
		if e.Action == "fail" {
			fmt.Fprint(r.w, r.output[key])
		}
		if said := logged.FindAllStringSubmatch(r.output[key], -1); e.Action == "skip" && said != nil {
			r.skips[said[len(said)-1][1]]++
		}
		r.counts[e.Action]++
		delete(r.output, key)
	}
}
