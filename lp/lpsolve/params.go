package lpsolve

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/internal/dynlib"
	"github.com/coplan/coplan/lp"
)

// The options by name are lp_solve's functions set_NAME.
var (
	wholeParams = []string{"anti_degen", "bb_rule", "improve", "maxpivot", "pivoting", "scaling", "simplextype"}
	realParams  = []string{"epsb", "epsd", "epsel", "epsint", "epsperturb", "epspivot", "scalelimit"}
)

// bindSetters returns the function that sets each option.
func bindSetters[T int32 | float64](lib *dynlib.Library, names []string) map[string]func(instance, T) {
	setters := map[string]func(instance, T){}
	for _, name := range names {
		var set func(instance, T)
		dynlib.Bind(lib, &set, "set_"+name)
		setters[name] = set
	}
	return setters
}

func (r *run) setParams() error {
	for _, name := range slices.Sorted(maps.Keys(r.opts.Params)) {
		value, setWhole, setReal := r.opts.Params[name], r.c.wholeSetters[name], r.c.realSetters[name]
		n, notWhole := strconv.ParseInt(value, 10, 32)
		x, notReal := strconv.ParseFloat(value, 64)
		switch {
		case setWhole == nil && setReal == nil:
			known := slices.Sorted(slices.Values(slices.Concat(wholeParams, realParams)))
			return fmt.Errorf("%w %q: choose from %s", lp.ErrBadParam, name, strings.Join(known, ", "))
		case setWhole != nil && notWhole == nil:
			setWhole(r.h, int32(n))
		case setReal != nil && notReal == nil && x > 0 && x < lp.Inf:
			setReal(r.h, x)
		default:
			return fmt.Errorf("%w %q: %q is not a value for it", lp.ErrBadParam, name, value)
		}
	}
	return nil
}
