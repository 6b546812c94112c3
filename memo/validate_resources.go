package memo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/coplan/coplan/internal/human"
)

func isLatency(name string) bool { return name == WorstLatency || name == MeanLatency }

// ownResources checks a candidate's resources, and notes their names.
func (v *validator) ownResources(resources Resources) *InvalidError {
	if len(resources) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		reserved := name == MemoryBytes || name == DiskBytes || name == Cores || isLatency(name)
		err := cmp.Or(
			forbid(name == "", "", "a resource needs a name"),
			forbid(reserved, "", "this name is built in, and its amount is worked out from the plan"),
			amount("", resources[name]))
		if err != nil {
			return err.under(entry(name))
		}
		v.resources[name] = true
	}
	return nil
}

func (v *validator) limits() *InvalidError {
	for _, name := range slices.Sorted(maps.Keys(v.Limits)) {
		_, unknown := lookup(v.resources, "resource", name)
		err := cmp.Or(
			forbid(isLatency(name), "", "a latency is limited by each query's max_latency_ms"),
			listing(unknown, v.resources),
			amount("", v.Limits[name]))
		if err != nil {
			return err.under(entry(name)).under("limits")
		}
	}
	return nil
}

func (v *validator) objective() *InvalidError {
	if v.Objective == "" {
		return nil
	}
	if v.CostModel != 3 {
		return invalid("objective", fmt.Errorf("is for cost model 3 only, but the model is %d", max(v.CostModel, 1)))
	}
	objectives := maps.Clone(v.resources)
	objectives[WorstLatency] = true
	objectives[MeanLatency] = true
	_, unknown := lookup(objectives, "objective", v.Objective)
	return listing(unknown, objectives).under("objective")
}

// listing adds the names that would have done to the error for an unknown one.
func listing(unknown *InvalidError, known map[string]bool) *InvalidError {
	if unknown != nil {
		unknown.Err = fmt.Errorf("%w; this memo has %s", unknown.Err, human.Quoted(slices.Sorted(maps.Keys(known))))
	}
	return unknown
}
