package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/memo"
)

// largePeakBytes is the peak memory that earns a warning, if nothing holds it down.
const largePeakBytes = 1e12

func (src *Source) warnings(checked *check.Plan) []string {
	warnings, peakBytes := []string{}, checked.Bill.PeakBytes
	if checked.Bill.Total() == 0 && !src.Checker.BreaksTies && unpriced(src.Checker) {
		warnings = append(warnings, "the plan costs 0 because nothing that the candidates use as they run has a price under this cost model; see prices")
	}
	limited := slices.ContainsFunc(src.Checker.Limits, func(l check.Limit) bool { return l.Formula.Name() == memo.MemoryBytes })
	if peakBytes > largePeakBytes && !limited && src.Checker.Index.CostModel != 2 {
		warnings = append(warnings, fmt.Sprintf("peak memory may reach %.3g TB; the cost prices memory by use, and the memo sets it no limit", peakBytes/1e12))
	}
	for _, id := range src.Memo.Deployed {
		if !src.keptAlways(id) {
			warnings = append(warnings, fmt.Sprintf("deployed names %q, which is no candidate with keep: always; it is ignored", id))
		}
	}
	return append(warnings, lookalikes(src.Checker.Index)...)
}

// unpriced reports whether candidates use something, and none of it costs anything. A price for
// building state does not count: cost model 2 takes that one from a memo that was priced for model 1.
func unpriced(checker *check.Checker) (uses bool) {
	load := cost.Load{PerSecond: 1, SlowestMS: 1, Window: memo.Window{WidthMS: 1}}
	for _, c := range checker.Index.Candidates {
		if load.Retains = nil; c.Scan != nil {
			load.Retains = &checker.Index.Sources[c.Source]
		}
		terms := checker.Cost.Charge(c.Candidate, load)
		if terms.Build = 0; terms.Total() > 0 {
			return false
		}
		u := &c.Usage
		uses = uses || c.Windowed() || u.CPUOps+u.ScannedBytes+u.LatencyMS+u.WorkingBytes+u.Requests+u.StateBytes+u.DiskBytes > 0 ||
			u.BuildCPUOps > 0 && checker.Index.Prices.CPUOp == 0
	}
	return uses
}

// lookalikes warns of error kinds and facts that differ only in case, spacing or punctuation.
// They are free words, so a slip in one is valid, and changes which plans are legal.
func lookalikes(ix *memo.Index) (warnings []string) {
	seen, first := map[string]bool{}, map[string]string{}
	note := func(words ...string) {
		for _, word := range words {
			if seen[word] {
				continue
			}
			seen[word] = true
			key := strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFKC.String(word)), isSeparator), "")
			if other, ok := first[key]; ok {
				warnings = append(warnings, fmt.Sprintf("%+q and %+q look alike, but are different error kinds or facts", other, word))
			}
			first[key] = word
		}
	}
	note(memo.Relative)
	for g := range ix.Groups {
		note(ix.Groups[g].Facts...)
	}
	for _, in := range ix.Inputs {
		note(in.Unbounded...)
	}
	for _, c := range ix.Candidates {
		if c.Error != nil {
			note(c.Error.Kind)
		}
		for _, in := range c.Inputs {
			note(in.Needs...)
		}
	}
	for _, q := range ix.Queries {
		for _, o := range q.Outputs {
			note(o.Needs...)
		}
	}
	return warnings
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }
