package space

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coplan/coplan/internal/suggest"
	"github.com/coplan/coplan/memo"
)

// The resources of spools, roll-ups among them: how many there are, and their estimated size together.
const (
	Spools     = "spools"
	SpoolBytes = "spool_bytes"
)

// Resources lists what can be limited.
var Resources = []string{Spools, SpoolBytes, memo.MemoryBytes, memo.DiskBytes, memo.Cores}

func checkLimits(limits map[string]float64) error {
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if !slices.Contains(Resources, name) {
			return fmt.Errorf("--limit: unknown resource %q%s; the resources are %s",
				name, suggest.Hint(name, Resources), strings.Join(Resources, ", "))
		}
	}
	return nil
}

// limit sets the memo's limits. It may name no resource that none of its candidates uses.
func limit(m *memo.Memo, limits map[string]float64) {
	m.Limits = maps.Clone(limits)
	for _, g := range m.Groups {
		if slices.ContainsFunc(g.Candidates, func(c memo.Candidate) bool { return c.Usage.Resources != nil }) {
			return
		}
	}
	delete(m.Limits, Spools)
	delete(m.Limits, SpoolBytes)
}
