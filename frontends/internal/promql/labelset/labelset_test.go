package labelset

import "testing"

func TestOperationsAgreeWithMembership(t *testing.T) {
	var sets []Set
	for _, s := range []Set{Of(), Of("a"), Of("b", "a", "b"), Of("b", "c")} {
		sets = append(sets, s, s.Not())
	}
	for _, s := range sets {
		for _, u := range sets {
			covers := true
			for _, n := range []string{"a", "b", "c", "other"} {
				x, y := s.Has(n), u.Has(n)
				if s.And(u).Has(n) != (x && y) || s.Or(u).Has(n) != (x || y) || s.Minus(u).Has(n) != (x && !y) {
					t.Errorf("%v and %v disagree on %s", s, u, n)
				}
				covers = covers && (x || !y)
			}
			if s.Covers(u) != covers {
				t.Errorf("%v covers %v: want %v", s, u, covers)
			}
		}
	}
}
