package workload

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/frontends/internal/document"
)

const statsFormat = "coplan-stats/1"

var metricTypes = []string{"counter", "gauge", "histogram", "summary", "native_histogram"}

// Facts is what is known about the data.
type Facts struct {
	// ScrapeInterval is the guess for series whose interval is unknown.
	ScrapeInterval time.Duration
	// ScrapeIntervalStated is set if the user gave it.
	ScrapeIntervalStated bool
	// EvaluationInterval is the step of a subquery that names none.
	EvaluationInterval time.Duration
	// byMetric is keyed by Selector.Metric.
	byMetric map[string][]Stats
}

// Stats describes the series of one selector. Zero means unknown.
type Stats struct {
	Selector       Selector
	Series         float64
	SampleInterval time.Duration
	// Lifetime is how long a series lasts, on average.
	Lifetime time.Duration
	// Type is counter, gauge, histogram, summary or native_histogram.
	Type        string
	NonNegative bool
	// Labels counts each label's distinct values.
	Labels    map[string]float64
	LabelSets []LabelSet
	// MinAbs and MaxAbs bound the magnitude of values other than 0.
	MinAbs, MaxAbs float64
}

// LabelSet counts the combinations of labels that depend on each other.
type LabelSet struct {
	Labels []string
	Values float64
}

// Merge adds facts. What they say replaces what was known of the same selector.
func (f *Facts) Merge(all []Stats) {
	if f.byMetric == nil {
		f.byMetric = map[string][]Stats{}
	}
	for _, s := range all {
		key, known := s.Selector.String(), f.byMetric[s.Selector.Metric()]
		if i := slices.IndexFunc(known, func(k Stats) bool { return k.Selector.String() == key }); i >= 0 {
			known[i] = s.over(known[i])
		} else {
			f.byMetric[s.Selector.Metric()] = append(known, s)
		}
	}
}

// over fills in what s leaves unknown from base.
func (s Stats) over(base Stats) Stats {
	counts := map[string]float64{}
	maps.Copy(counts, base.Labels)
	maps.Copy(counts, s.Labels)
	s.Labels, s.LabelSets = counts, slices.Concat(s.LabelSets, base.LabelSets)
	if s.Series == 0 {
		s.Selector, s.Series = base.Selector, base.Series
	}
	s.SampleInterval = cmp.Or(s.SampleInterval, base.SampleInterval)
	s.Lifetime = cmp.Or(s.Lifetime, base.Lifetime)
	s.Type = cmp.Or(s.Type, base.Type)
	s.NonNegative = s.NonNegative || base.NonNegative
	s.MinAbs, s.MaxAbs = cmp.Or(s.MinAbs, base.MinAbs), cmp.Or(s.MaxAbs, base.MaxAbs)
	return s
}

// About returns all that is known of a selector's series, from the facts of
// the selectors that contain it. Series counts those of the Selector returned,
// which may be wider than the one asked about.
func (f *Facts) About(selector Selector) Stats {
	var wider []Stats
	for _, s := range f.byMetric[selector.Metric()] {
		if selector.Within(s.Selector) {
			wider = append(wider, s)
		}
	}
	slices.SortStableFunc(wider, func(a, b Stats) int {
		return cmp.Or(cmp.Compare(b.Series, a.Series), len(a.Selector)-len(b.Selector))
	})
	about := f.family(selector.Metric())
	for _, s := range wider {
		about = s.over(about)
	}
	about.NonNegative = about.NonNegative || about.Type == "counter"
	return about
}

// Within returns the facts of the largest measured part of a selector's series, if any.
func (f *Facts) Within(selector Selector) (largest Stats) {
	for _, s := range f.byMetric[selector.Metric()] {
		if s.Series > largest.Series && s.Selector.Within(selector) {
			largest = s
		}
	}
	return largest
}

// family is what the facts of a histogram or summary say of one of its metrics.
func (f *Facts) family(metric string) Stats {
	for _, suffix := range []string{"_bucket", "_count", "_sum"} {
		name, ok := strings.CutSuffix(metric, suffix)
		for _, s := range f.byMetric[name] {
			if ok && len(s.Selector) == 1 && (s.Type == "histogram" || s.Type == "summary") {
				s.Selector = named(metric)
				s.NonNegative = s.NonNegative || suffix != "_sum"
				return s
			}
		}
	}
	return Stats{}
}

// ReadStats reads a file that [WriteStats] wrote, or a person.
func ReadStats(path string) ([]Stats, error) {
	doc, err := document.ReadOne(path)
	if err != nil {
		return nil, err
	}
	return readStats(doc), doc.Err()
}

func readStats(doc document.Object) []Stats {
	doc.Version(statsFormat)
	return readData(doc.Only("format", "data").Get("data"))
}

// statsEntry is one selector's facts in a file.
type statsEntry struct {
	Series         int64            `yaml:"series"`
	SampleInterval model.Duration   `yaml:"sample_interval,omitempty"`
	Lifetime       model.Duration   `yaml:"lifetime,omitempty"`
	Type           string           `yaml:"type,omitempty"`
	NonNegative    bool             `yaml:"non_negative,omitempty"`
	Labels         map[string]int64 `yaml:"labels,omitempty,flow"`
}

func readData(v document.Value) []Stats {
	var all []Stats
	data := v.Object()
	for _, key := range data.Keys() {
		o := data.Get(key).Object().Only("series", "sample_interval", "lifetime", "type", "non_negative", "labels")
		matchers, err := Parser.ParseMetricSelector(key)
		if err != nil {
			o.Failf("%q is not a metric name or selector: %w", key, err)
			continue
		}
		s := Stats{
			Selector:       NewSelector(matchers),
			SampleInterval: duration(o.Get("sample_interval")),
			Lifetime:       duration(o.Get("lifetime")),
			Type:           o.Get("type").OneOf(metricTypes...),
			NonNegative:    o.Get("non_negative").Boolean(),
			Labels:         countMap(o.Get("labels")),
		}
		if series := o.Get("series"); !series.Absent() {
			s.Series = max(1, series.Number()) // an empty selector still costs a look-up
		}
		all = append(all, s)
	}
	return all
}

func countMap(v document.Value) map[string]float64 {
	o, counts := v.Object(), map[string]float64{}
	for _, key := range o.Keys() {
		if !o.Get(key).Absent() {
			counts[key] = max(1, o.Get(key).Positive())
		}
	}
	return counts
}

// WriteStats writes measured facts as YAML. Here a Series of 0 means none.
func WriteStats(w io.Writer, all []Stats) error {
	data := map[string]statsEntry{}
	for _, s := range all {
		e := statsEntry{
			Series: int64(s.Series), SampleInterval: model.Duration(s.SampleInterval), Lifetime: model.Duration(s.Lifetime),
			Type: s.Type, NonNegative: s.NonNegative, Labels: map[string]int64{},
		}
		for name, n := range s.Labels {
			e.Labels[name] = int64(n)
		}
		data[s.Selector.String()] = e
	}
	return writeYAML(w, struct {
		Format string
		Data   map[string]statsEntry
	}{statsFormat, data})
}

func writeYAML[T any](w io.Writer, value T) error {
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return cmp.Or(encoder.Encode(value), encoder.Close())
}
