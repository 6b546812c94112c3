package synth

import "math"

// dice is a stream of random numbers that is cheap to start (SplitMix64).
type dice uint64

func (d *dice) next() uint64 {
	*d += 0x9e3779b97f4a7c15
	z := uint64(*d)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (d *dice) float() float64  { return float64(d.next()>>11) / (1 << 53) }
func (d *dice) below(n int) int { return int(d.next() % uint64(n)) }

func (d Data) dice(subject uint64) *dice {
	scenario := dice(d.Scenario)
	stream := dice(scenario.next() ^ subject)
	return &stream
}

type shape int

const (
	counting shape = iota
	steady
	noisy
	flapping
	rising
	falling
	// lagging is a Unix time, a constant while before the sample's own.
	lagging
)

const never = math.MaxInt64

// signal is one series' samples, by index.
type signal struct {
	start, interval int64
	shape           shape
	// level is a gauge's value, or a counter's increase per second.
	level float64
	noise uint64
	// now is the index around which a trend passes level.
	now int64
	// Only every thinning-th sample exists before dense, and none in [gap, gapEnd).
	dense, gap, gapEnd      int64
	staleAt, resetAt, nanAt int64
}

func (d Data) missing(m *metric) bool { return d.Scenario != 0 && d.dice(hash(m.name)+1).below(6) == 0 }

func (d Data) signal(m *metric, id seriesID) signal {
	interval := max(d.Interval, d.Slower[m.name])
	s := signal{
		start: d.Start + interval*int64(id.target)/targets, interval: interval, noise: id.self,
		gap: never, gapEnd: never, staleAt: never, resetAt: never, nanAt: never,
	}
	s.now = s.indexFrom(d.From)
	if d.Scenario == 0 {
		s.shape, s.level = noisy, math.Pow(10, 2*d.dice(id.self+2).float())
	} else {
		s.dense = s.indexFrom(d.From - denseFor)
		s.shape, s.level = d.adventure(m, id)
	}
	if m.counter && (d.Scenario == 0 || s.shape != steady) {
		s.shape, s.level = counting, math.Abs(s.level)
	}
	if id.bucket > 0 && !math.IsInf(id.bucket, 0) {
		median := math.Pow(10, 4*d.dice(id.family+3).float()-2)
		s.level *= id.bucket / (id.bucket + median)
	}
	d.disturb(&s, id)
	return s
}

// adventure picks a shape and a level, for a whole metric, for those of its
// series that the same matchers select, or for one series.
func (d Data) adventure(m *metric, id seriesID) (shape, float64) {
	r := d.dice([]uint64{id.family, id.kind, id.self, id.self}[d.dice(id.family+4).below(4)] + 5)
	constant := 1.0
	if len(m.constants) > 0 {
		if c := m.constants[r.below(len(m.constants))]; math.Abs(c) < math.MaxFloat32 {
			constant = c
		}
	}
	levels := []float64{0, 0, 1, 1, constant, constant * 0.9, constant*1.1 + 1, -1,
		math.Pow(10, 4*r.float()-2), math.Pow(10, 4*r.float()), math.Pow(10, 14*r.float()-3)}
	shapes := []shape{steady, steady, steady, noisy, noisy, flapping, rising, falling}
	if m.counter {
		shapes = []shape{counting, counting, counting, steady}
	}
	if m.clock {
		shapes = append(shapes, lagging, lagging, lagging)
	}
	return shapes[r.below(len(shapes))], levels[r.below(len(levels))]
}

// disturb gives some series one mishap. One target arrives late and another
// leaves early, with all their series, so that aggregates come and go too.
func (d Data) disturb(s *signal, id seriesID) {
	span := max(s.indexFrom(d.To)-s.now, 1)
	r := d.dice(id.self + 6)
	at := s.now + int64(r.below(int(span)))
	switch mishap := r.below(12); {
	case id.target == targets-1:
		s.staleAt = s.now + span*2/3
		s.gap = s.staleAt + 1
	case id.target == targets-2:
		s.gap, s.gapEnd = 0, s.now+span/4
	case mishap == 0:
		s.gap, s.gapEnd = at, at+1+int64(r.below(24))
	case mishap == 1:
		s.staleAt, s.gap, s.gapEnd = at, at+1, at+2+int64(r.below(12))
	case mishap == 2:
		s.nanAt = at
	case mishap <= 5:
		s.resetAt = at
	}
}

// indexFrom is the index of the first sample at or after t.
func (s *signal) indexFrom(t int64) int64 { return max(t-s.start+s.interval-1, 0) / s.interval }

// next is the first sample that exists at or after an index.
func (s *signal) next(i int64) (int64, bool) {
	if i < s.dense {
		i = min((i+thinning-1)/thinning*thinning, s.dense)
	}
	if s.gap <= i && i < s.gapEnd {
		return s.gapEnd, s.gapEnd != never
	}
	return i, true
}

func (s *signal) value(i int64) float64 {
	if i == s.nanAt {
		return math.NaN()
	}
	hours := float64((i-s.now)*s.interval) / 3.6e6
	switch s.shape {
	case counting:
		if i >= s.resetAt {
			return s.count(i) - s.count(s.resetAt)
		}
		return s.count(i)
	case noisy:
		u := s.jitter(i)
		return s.level * (0.5 + 1.5*u*u)
	case flapping:
		return s.level + float64(i/3%2)
	case rising:
		return s.level * (1 + hours)
	case falling:
		return s.level * (1 - hours)
	case lagging:
		return float64(s.start+i*s.interval)/1000 - s.level
	}
	return s.level
}

// count grows at a rate that swings by 30% over a day, by 30% over 26 minutes,
// and by up to 30% from sample to sample.
func (s *signal) count(i int64) float64 {
	const day, swing = 86_400_000, 26 * 60_000
	t := i * s.interval
	waves := triangle(t, day) + triangle(t+int64(s.noise%swing), swing)
	return s.level * (float64(t) + 0.3*(float64(waves)+float64(s.interval)*s.jitter(i))) / 1000
}

func (s *signal) jitter(i int64) float64 {
	d := dice(s.noise + uint64(i)*0x632be59bd9b4e019)
	return d.float()
}

func triangle(t, period int64) int64 { return min(t%period, period-t%period) }
