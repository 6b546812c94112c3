package lpsolve

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/internal/dynlib"
	"github.com/coplan/coplan/lp"
)

// The options by name are lp_solve's functions set_NAME.
var (
	wholeParams = []string{
		"anti_degen", "bb_rule", "improve", "maxpivot", "pivoting", "scaling", "simplextype",
	}
	realParams = []string{"epsb", "epsd", "epsel", "epsint", "epsperturb", "epspivot", "scalelimit"}
)

// A setter sets one option, and reports whether the text was a value for it.
type setter func(h instance, text string) bool

func bindParams(lib *dynlib.Library) map[string]setter {
	setters := map[string]setter{}
	for _, name := range wholeParams {
		var set func(instance, int32)
		dynlib.Bind(lib, &set, "set_"+name)
		setters[name] = func(h instance, text string) bool {
			n, err := strconv.ParseInt(text, 10, 32)
			if err == nil {
				set(h, int32(n))
			}
			return err == nil
		}
	}
	for _, name := range realParams {
		var set func(instance, float64)
		dynlib.Bind(lib, &set, "set_"+name)
		setters[name] = func(h instance, text string) bool {
			x, err := strconv.ParseFloat(text, 64)
			ok := err == nil && x > 0 && !math.IsInf(x, 0)
			if ok {
				set(h, x)
			}
			return ok
		}
	}
	return setters
}

func (r *run) setParams() error {
	for _, name := range slices.Sorted(maps.Keys(r.opts.Params)) {
		set, ok := r.c.params[name]
		if !ok {
			known := strings.Join(slices.Sorted(maps.Keys(r.c.params)), ", ")
			return fmt.Errorf("%w %q: choose from %s", lp.ErrBadParam, name, known)
		}
		if value := r.opts.Params[name]; !set(r.h, value) {
			return fmt.Errorf("%w %q: %q is not a value for it", lp.ErrBadParam, name, value)
		}
	}
	return nil
}
