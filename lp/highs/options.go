package highs

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/coplan/coplan/lp"
)

const (
	// tinyModel is a number of variables below which fixed costs rule a solve.
	tinyModel = 200
	// forcingRows is the presolve rule in which HiGHS 1.15 crashes on badly scaled models: those with a row whose
	// coefficients span more than wideRow. Others keep the rule, as presolve can also crash or loop without it.
	forcingRows, wideRow = 1 << 6, 1e4
)

// changeTheProblem are the options under which HiGHS answers for another model.
var changeTheProblem = []string{
	"solve_relaxation", "objective_bound", "infinite_cost", "infinite_bound", "small_matrix_value",
	"user_bound_scale", "user_cost_scale", "user_objective_scale",
}

// configure sets the options. A release that lacks one of ours refuses it, to no harm.
func (r *run) configure(h instance) error {
	c, opts := r.c, r.opts
	c.SetBool(h, "log_to_console", 0)
	if opts.Log == nil {
		c.SetBool(h, "output_flag", 0)
	} else {
		c.SetString(h, "log_file", os.DevNull) // older releases call back only if they have somewhere to write
	}
	c.SetInt(h, "threads", int32(min(max(opts.Threads, 1), 256)))
	c.SetInt(h, "random_seed", int32(opts.Seed))
	c.SetDouble(h, "mip_rel_gap", opts.Gap)
	if opts.AbsGap > 0 {
		c.SetDouble(h, "mip_abs_gap", opts.AbsGap)
	}
	if opts.NodeLimit > 0 {
		c.SetInt(h, "mip_max_nodes", int32(opts.NodeLimit))
	}
	if hasWideRow(r.p) {
		c.SetInt(h, "presolve_rule_off", forcingRows)
	}
	if opts.NoPresolve {
		c.SetString(h, "presolve", "off")
	}
	if r.mip && (opts.Start != nil || r.cols < tinyModel) {
		// This search for a first point takes milliseconds however small the model.
		c.SetBool(h, "mip_heuristic_run_feasibility_jump", 0)
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Params)) {
		if err := c.setParam(h, name, opts.Params[name]); err != nil {
			return err
		}
	}
	return nil
}

func hasWideRow(p *lp.Problem) bool {
	for i := range p.NumRows() {
		_, value := p.Row(i)
		least, most := lp.Inf, 0.0
		for _, a := range value {
			least, most = min(least, math.Abs(a)), max(most, math.Abs(a))
		}
		if most > wideRow*least {
			return true
		}
	}
	return false
}

func (c *capi) setParam(h instance, name, value string) error {
	if slices.Contains(changeTheProblem, name) {
		return fmt.Errorf("%w %q: it would change the problem", lp.ErrBadParam, name)
	}
	var kind int32
	if c.OptionType(h, name, &kind) == callError {
		return fmt.Errorf("%w %q: HiGHS has no such option", lp.ErrBadParam, name)
	}
	_, err := strconv.ParseFloat(value, 64) // HiGHS would read a word as 0
	if kind == optionDouble && err != nil || c.SetString(h, name, value) == callError {
		return fmt.Errorf("%w %q: HiGHS refuses the value %q", lp.ErrBadParam, name, value)
	}
	return nil
}
