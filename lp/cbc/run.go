package cbc

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/lp/program"
)

// The files of one run.
const (
	startFile  = "start.txt"
	statusFile = "solution.txt"
	valuesFile = "solution.bin" // the text file has only eight digits
)

// run is what one run of CBC keeps beside its result.
type run struct {
	preprocess bool
	// doubtful says that its bounds do not count, so that only the built-in solver can prove anything.
	doubtful bool
	// onGap says that the search ended at the allowed gap, and not at none.
	onGap bool
	// steps counts the iterations and nodes.
	steps int64
}

func (c *run) arguments(r *program.Run) ([]string, error) {
	opts := r.Options
	number := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	// CBC's gap is relative to the larger of objective and bound; ours, to the objective.
	args := []string{program.ModelFile, "-ratioGap", number(opts.Gap / (1 + opts.Gap))}
	args = append(args, "-allowableGap", number(opts.AbsGap), "-increment", "0")
	args = append(args, "-integerTolerance", "1e-9") // the default lets a big-M of 1e8 leak
	if !c.preprocess {
		args = append(args, "-preprocess", "off")
	}
	if opts.NoPresolve {
		args = append(args, "-presolve", "off")
	}
	if opts.NodeLimit > 0 { // on a small model it would switch to a depth-first search that ignores the limit
		args = append(args, "-maxNodes", strconv.Itoa(opts.NodeLimit), "-depthMiniBab", "-999")
	}
	if opts.Seed > 0 {
		args = append(args, "-randomSeed", strconv.Itoa(opts.Seed), "-randomCbcSeed", strconv.Itoa(opts.Seed))
	}
	if r.Seconds > 0 {
		args = append(args, "-timeMode", "elapsed", "-seconds", number(r.Seconds))
	}
	if opts.Threads > 1 {
		args = append(args, "-threads", strconv.Itoa(min(opts.Threads, 99)))
	}
	if opts.Start != nil && r.Problem.IsMIP() {
		var start bytes.Buffer
		for j, name := range r.Names {
			fmt.Fprintln(&start, j, name, opts.Start[j])
		}
		if err := os.WriteFile(r.Path(startFile), start.Bytes(), 0o600); err != nil {
			return nil, err
		}
		args = append(args, "-mipstart", startFile)
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Params)) {
		args = append(args, "-"+name, opts.Params[name])
	}
	return append(args, "-solve", "-solution", statusFile, "-saveSolution", valuesFile, "-quit"), nil
}

var (
	boundLine     = regexp.MustCompile(`^(?:Cbc00(?:05|10)I .*best possible|Cbc0013I At root node.* to) ([-+.e\d]+)`)
	objectiveLine = regexp.MustCompile(`^Cbc00(?:04|12|16)I Integer solution of ([-+.e\d]+)`)
	stepsLine     = regexp.MustCompile(`^(?:Enumerated nodes: +|Total iterations: +|\w[\w ]* objective \S+ - )(\d+)`)
)

// line reads CBC's output, the only place where it gives its bound.
func (c *run) line(r *program.Run, line string) error {
	c.onGap = c.onGap || strings.HasPrefix(line, "Cbc0011I")
	if x, ok := numberIn(boundLine, line); ok && !c.doubtful {
		r.Result.Bound = x - 1e-7*math.Abs(x) // it was rounded to eight digits
	} else if x, ok := numberIn(objectiveLine, line); ok {
		r.Result.Objective = min(r.Result.Objective, x)
	} else if x, ok := numberIn(stepsLine, line); ok {
		c.steps += int64(x)
	}
	return nil
}

func numberIn(pattern *regexp.Regexp, line string) (float64, bool) {
	match := pattern.FindStringSubmatch(line)
	if match == nil {
		return 0, false
	}
	x, err := strconv.ParseFloat(match[1], 64)
	return x, err == nil && math.Abs(x) < 1e49 // CBC's "none" is 1e50
}
