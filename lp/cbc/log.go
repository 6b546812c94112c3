package cbc

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

	"github.com/coplan/coplan/lp"
)

// solveLog reads CBC's output, the only place where it gives its bound.
type solveLog struct {
	objective, bound float64
	// onGap says that the search ended at the allowed gap, and not at none.
	onGap             bool
	iterations, nodes float64
	report            func(lp.Progress)
	// copy, if set, gets every line.
	copy io.Writer

	partial []byte
	tail    []string
}

func newLog(opts lp.Options) solveLog {
	return solveLog{objective: lp.Inf, bound: -lp.Inf, report: opts.Progress, copy: opts.Log}
}

var (
	boundLine      = regexp.MustCompile(`^(?:Cbc00(?:05|10)I .*best possible|Cbc0013I At root node.* to) ([-+.e\d]+)`)
	nodesLine      = regexp.MustCompile(`^Enumerated nodes: +(\d+)`)
	iterationsLine = regexp.MustCompile(`^(?:Total iterations: +|\w[\w ]* objective \S+ - )(\d+)`)
	objectiveLine  = regexp.MustCompile(`^Cbc00(?:04|12|16)I Integer solution of ([-+.e\d]+)`)
)

func (l *solveLog) Write(data []byte) (int, error) {
	l.partial = append(l.partial, data...)
	for {
		line, rest, ok := bytes.Cut(l.partial, []byte("\n"))
		if !ok {
			return len(data), nil
		}
		if l.copy != nil {
			fmt.Fprintf(l.copy, "%s\n", line)
		}
		l.line(bytes.TrimSpace(line))
		l.partial = rest
	}
}

func (l *solveLog) line(line []byte) {
	if len(line) > 0 {
		l.tail = append(l.tail[max(len(l.tail)-3, 0):], string(line))
	}
	l.onGap = l.onGap || bytes.HasPrefix(line, []byte("Cbc0011I"))
	if n, ok := numberIn(nodesLine, line); ok {
		l.nodes = n
	} else if n, ok := numberIn(iterationsLine, line); ok {
		l.iterations = n
	}
	if x, ok := numberIn(boundLine, line); ok {
		l.bound = x - 1e-7*math.Abs(x) // it was rounded to eight digits
	} else if x, ok := numberIn(objectiveLine, line); ok {
		l.objective = min(l.objective, x)
	} else {
		return
	}
	if l.report != nil {
		l.report(lp.Progress{Objective: l.objective, Bound: min(l.bound, l.objective)})
	}
}

func numberIn(pattern *regexp.Regexp, line []byte) (float64, bool) {
	match := pattern.FindSubmatch(line)
	if match == nil {
		return 0, false
	}
	x, err := strconv.ParseFloat(string(match[1]), 64)
	return x, err == nil && math.Abs(x) < 1e49 // CBC's "none" is 1e50
}
