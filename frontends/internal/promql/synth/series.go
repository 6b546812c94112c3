package synth

import (
	"cmp"
	"hash/fnv"
	"maps"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/coplan/coplan/frontends/internal/promql/labelset"
)

// Every series belongs to a shard of a target. A label that no matcher pins
// takes its value from the target alone, so that joins on any labels match.
const (
	targets     = 6
	targetLabel = "instance"
	shardLabel  = "shard"
	maxExamples = 3
)

var usualBuckets = []string{"0.1", "1", "1000", "+Inf"}

type seriesID struct {
	labels labels.Labels
	target int
	// self, kind and family hash the series, its pinned labels and its metric.
	// The buckets of a histogram, and its count, have all three in common.
	self, kind, family uint64
	// bucket is the upper bound of a histogram's bucket, or 0.
	bucket float64
}

func targetValue(label string, target int) string {
	values := 3
	switch label {
	case targetLabel, "pod", "node":
		values = targets
	case "cluster", "job", "namespace":
		values = 2
	}
	return "v" + strconv.Itoa(target%values)
}

// pinning gives labels the values that they take in turn.
type pinning map[string][]string

// enumerate lists the metric's series. Those that joins need come first, so
// that they are the ones to survive on a join's "one" side.
func (m *metric) enumerate(shards int) {
	slices.SortStableFunc(m.variants, func(a, b []*labels.Matcher) int { return cmp.Compare(len(b), len(a)) })
	b := seriesBuilder{metric: m, seen: map[string]bool{}, owners: map[owner]string{}, buckets: m.buckets()}
	var decoys []pinning
	for _, matchers := range m.variants {
		pinned := m.pin(matchers)
		for i := range targets * shards {
			b.add(pinned, i%targets, i/targets)
		}
		for _, matcher := range matchers {
			if value, ok := violating(matcher); ok {
				decoy := maps.Clone(pinned)
				decoy[matcher.Name] = []string{value}
				decoys = append(decoys, decoy)
			}
		}
	}
	for _, decoy := range decoys {
		b.add(decoy, 0, 0)
	}
	slices.Sort(m.constants)
	m.constants = slices.Compact(m.constants)
}

func (m *metric) buckets() []string {
	if !m.labels[labels.BucketLabel] && !strings.HasSuffix(m.name, "_bucket") {
		return nil
	}
	all := slices.Clone(usualBuckets)
	for _, matchers := range m.variants {
		if found := satisfying(labels.BucketLabel, matchers, usualBuckets); !slices.Contains(all, found[0]) {
			all = append(all, found[0])
		}
	}
	return all
}

func (m *metric) pin(matchers []*labels.Matcher) pinning {
	pinned := pinning{}
	for _, matcher := range matchers {
		usual := []string{targetValue(matcher.Name, 0), targetValue(matcher.Name, 1)}
		values := satisfying(matcher.Name, matchers, usual)
		if !slices.Equal(values, usual) || m.banned[matcher.Name] && !matcher.Matches("") {
			pinned[matcher.Name] = values
		}
	}
	return pinned
}

type owner struct {
	unique    int
	signature string
}

type seriesBuilder struct {
	*metric
	buckets []string
	seen    map[string]bool
	owners  map[owner]string
}

func (b *seriesBuilder) add(pinned pinning, target, shard int) {
	set := labels.NewBuilder(labels.EmptyLabels())
	for name := range b.labels {
		if b.has(name) {
			set.Set(name, targetValue(name, target))
		}
	}
	if b.has(shardLabel) {
		set.Set(shardLabel, "v"+strconv.Itoa(shard))
	}
	var kind uint64
	for name, values := range pinned {
		if name != labels.BucketLabel {
			set.Set(name, values[(target+shard)%len(values)])
			kind ^= hash(name + "=" + set.Get(name))
		}
	}
	b.addBuckets(set, target, kind)
	if b.has(b.spread) && pinned[b.spread] == nil && b.spread != labels.BucketLabel {
		b.addBuckets(set.Set(b.spread, "second"), target, kind)
	}
}

func (b *seriesBuilder) addBuckets(set *labels.Builder, target int, kind uint64) {
	family := hash(strings.TrimSuffix(strings.TrimSuffix(b.name, "_bucket"), "_count"))
	self := hash(set.Del(labels.BucketLabel, model.MetricNameLabel).Labels().String())
	id := seriesID{target: target, self: self ^ family, kind: kind ^ family, family: family}
	set.Set(model.MetricNameLabel, b.name)
	if b.buckets == nil {
		id.labels = set.Labels()
		b.admit(id)
	}
	for _, le := range b.buckets {
		id.labels = set.Set(labels.BucketLabel, le).Labels()
		id.bucket, _ = strconv.ParseFloat(le, 64) // A bound that is no number counts as 0.
		b.admit(id)
	}
}

func (b *seriesBuilder) admit(id seriesID) {
	key := id.labels.String()
	if b.seen[key] {
		return
	}
	b.seen[key] = true
	claims := map[owner]string{}
	for i, u := range b.uniques {
		if u.selected.Selects(id.labels) {
			o, kept := owner{i, project(id.labels, u.signature)}, project(id.labels, u.kept)
			if earlier, taken := b.owners[o]; taken && earlier != kept {
				return
			}
			claims[o] = kept
		}
	}
	maps.Copy(b.owners, claims)
	b.series = append(b.series, id)
}

func project(ls labels.Labels, onto labelset.Set) string {
	if onto.Except {
		return string(ls.BytesWithoutLabels(nil, onto.Names...))
	}
	return string(ls.BytesWithLabels(nil, onto.Names...))
}

// satisfying returns at least one value for a label. Where its matchers
// conflict the earlier ones win; where the usual values do, it returns those.
func satisfying(name string, matchers []*labels.Matcher, usual []string) []string {
	values := slices.Clone(usual)
	for _, m := range matchers {
		if m.Name == name {
			values = append(values, examples(m)...)
		}
	}
	values = append(values, "")
	for _, m := range matchers {
		if m.Name == name && slices.ContainsFunc(values, m.Matches) {
			values = slices.DeleteFunc(values, func(v string) bool { return !m.Matches(v) })
		}
	}
	if len(values) >= len(usual) && slices.Equal(values[:len(usual)], usual) {
		return usual
	}
	return values[:min(len(values), maxExamples)]
}

func violating(m *labels.Matcher) (string, bool) {
	for _, value := range append(examples(m), "other", "") {
		if !m.Matches(value) {
			return value, true
		}
	}
	return "", false
}

// examples are values that the matcher's own value or pattern stands for.
func examples(m *labels.Matcher) []string {
	if m.Type == labels.MatchEqual || m.Type == labels.MatchNotEqual {
		return []string{m.Value}
	}
	re, err := syntax.Parse(m.Value, syntax.Perl)
	if err != nil {
		return nil
	}
	return expand(re.Simplify())
}

func expand(re *syntax.Regexp) (out []string) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{string(re.Rune)}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []string{"0"}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			out = append(out, string(min(max(re.Rune[i], '0'), re.Rune[i+1])))
		}
	case syntax.OpCapture, syntax.OpPlus:
		return expand(re.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			out = append(out, expand(sub)...)
		}
	case syntax.OpConcat:
		out = []string{""}
		for _, sub := range re.Sub {
			var longer []string
			for _, suffix := range expand(sub) {
				for _, prefix := range out {
					longer = append(longer, prefix+suffix)
				}
			}
			out = longer[:min(len(longer), maxExamples)]
		}
	default:
		return []string{""}
	}
	return out[:min(len(out), maxExamples)]
}

func hash(s string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(s))
	return h.Sum64()
}
