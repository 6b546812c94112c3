package simplex

import "math"

// A breakpoint is where a reduced cost reaches zero along the dual step: at
// room / alpha. Passing it takes drop off the slope of the dual objective.
type breakpoint struct {
	variable          int32
	alpha, room, drop float64
}

// ratioTest is the working memory of chooseEntering.
type ratioTest struct {
	points []breakpoint
	ends   []int        // where each group of points ends
	flips  []breakpoint // the points before the chosen group
}

// chooseEntering is the bound-flipping ratio test with Harris's tolerance. It
// passes groups of nearly equal breakpoints while the dual objective still
// rises, and takes the largest pivot of the last group that has a good one.
// It returns -1 if there is no pivot; exhausted says that the objective rises
// beyond the last breakpoint.
func (s *Solver) chooseEntering(violation, leastPivot float64) (q int32, exhausted bool) {
	t := &s.ratio
	reach := s.collectBreakpoints(math.Copysign(1, violation), leastPivot)
	if len(t.points) == 0 {
		return -1, true
	}
	slope := math.Abs(violation)
	points := nearest(t.points, reach, slope)
	t.ends = t.ends[:0]
	for done := 0; done < len(points) && slope > 0; {
		count, drop, next := takeWithin(points[done:], reach)
		done, slope, reach = done+count, slope-drop, next
		t.ends = append(t.ends, done)
		if len(t.ends) >= 64 { // wide groups would be inexact, and many would be slow
			slope = min(slope, 0)
		}
	}
	return t.pick(), slope > 0
}

// collectBreakpoints returns the longest step that Harris's tolerance allows without a flip.
func (s *Solver) collectBreakpoints(sign, leastPivot float64) (reach float64) {
	points, reach := s.ratio.points[:0], inf
	for _, j := range s.row.Index {
		alpha, room := sign*s.row.Value[j], s.d[j]
		switch at := s.state[j]; {
		case at == basic:
			continue
		case at == atUpper, at == atZero && alpha < 0:
			alpha, room = -alpha, -room
		}
		if alpha <= leastPivot || s.lower[j] == s.upper[j] {
			continue
		}
		points = append(points, breakpoint{j, alpha, room, alpha * (s.upper[j] - s.lower[j])})
		if room+dualTolerance < reach*alpha {
			reach = (room + dualTolerance) / alpha
		}
	}
	s.ratio.points = points
	return reach
}

// nearest narrows many points down to a prefix that is enough to use up the slope.
func nearest(points []breakpoint, reach, slope float64) []breakpoint {
	if len(points) < 16 {
		return points
	}
	done := 0
	for done < len(points) && slope > 0 {
		count, drop, next := takeWithin(points[done:], reach)
		done, slope, reach = done+count, slope-drop, max(next, 8*reach)
	}
	return points[:done]
}

// takeWithin moves the points that a step of reach passes to the front. It
// returns their number and total drop, and the reach for the rest.
func takeWithin(points []breakpoint, reach float64) (count int, drop, next float64) {
	next = inf
	reach += 1e-15 * math.Abs(reach) // so that the point which set it is taken
	for k, b := range points {
		if !(b.room > reach*b.alpha) {
			points[k], points[count] = points[count], b
			count, drop = count+1, drop+b.drop
		} else if b.room+dualTolerance < next*b.alpha {
			next = (b.room + dualTolerance) / b.alpha
		}
	}
	return count, drop, next
}

// pick chooses among the groups, and sets flips.
func (t *ratioTest) pick() int32 {
	largest := 0.0
	for _, b := range t.points[:t.ends[len(t.ends)-1]] {
		largest = max(largest, b.alpha)
	}
	good := min(0.1*largest, 1)
	for g := len(t.ends) - 1; g >= 0; g-- {
		start := 0
		if g > 0 {
			start = t.ends[g-1]
		}
		var best breakpoint
		for _, b := range t.points[start:t.ends[g]] {
			if b.alpha > best.alpha {
				best = b
			}
		}
		if best.alpha >= good {
			t.flips = t.points[:start]
			return best.variable
		}
	}
	return -1
}
