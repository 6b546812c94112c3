// Package unionfind keeps the numbers 0 to n−1 in disjoint sets.
package unionfind

// Sets holds each number's parent.
type Sets []int

// New returns n sets of one number each.
func New(n int) Sets {
	s := make(Sets, n)
	for i := range s {
		s[i] = i
	}
	return s
}

// Find returns the number that stands for i's set.
func (s Sets) Find(i int) int {
	for ; s[i] != i; i = s[i] {
		s[i] = s[s[i]]
	}
	return i
}

// Join puts i and j in one set.
func (s Sets) Join(i, j int) { s[s.Find(i)] = s.Find(j) }

// Link puts i in one set with all that have been linked by a key. first holds the first of those.
func Link[K comparable](s Sets, first map[K]int, key K, i int) {
	if j, ok := first[key]; ok {
		s.Join(i, j)
	} else {
		first[key] = i
	}
}
