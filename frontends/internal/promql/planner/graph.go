package planner

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/coplan/coplan/memo"
)

// group is a memo group in the making. Its first candidate is the plain one.
type group struct {
	id, label  string
	candidates []*candidate
	facts      []string
	// rows and bytes are the size of one result. bytesPerMS is that of a scan.
	rows, bytes, bytesPerMS float64
	// term is set if the result is a PromQL value.
	term *term
	// users are the queries from which there is a path to it.
	users queries
}

// use notes that a query can reach the group, and so all that it is derived from.
func (g *group) use(q int) {
	if g.users.has(q) {
		return
	}
	g.users = g.users.with(q)
	for _, c := range g.candidates {
		for _, in := range c.inputs {
			in.group.use(q)
		}
	}
}

// spreadUsers brings the users up to date with the candidates added since.
func (b *builder) spreadUsers() {
	for _, g := range b.groups {
		g.users = nil
	}
	for _, q := range b.queries {
		if !b.stopped() {
			q.root.use(q.index)
		}
	}
}

type candidate struct {
	memo.Candidate
	op     Op
	inputs []input
	// only, if not nil, is the queries that can use the candidate. If enforced, it
	// becomes a reader constraint; otherwise one further down implies it.
	only     queries
	enforced bool
	// bytes, if not 0, replaces the group's.
	bytes float64
	twins []*candidate
}

type input struct {
	group *group
	// from is nil for any candidate; it implies their twins.
	from   []*candidate
	window *memo.Window
	// blocks is the kinds of error that lose their bound here.
	blocks kinds
	needs  []string
}

// Ids are made of hashes of what a group or candidate means, so that they stay
// the same when other queries come and go. These are their hexadecimal digits.
const groupDigits, variantDigits = 8, 4

func digest(text string, digits int) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:digits]
}

// unique numbers an id whose hash has collided.
func (b *builder) unique(id string) string {
	b.names[id]++
	if n := b.names[id]; n > 1 {
		return fmt.Sprint(id, "_", n)
	}
	return id
}

// group returns the group with this key, and whether it is new.
func (b *builder) group(key, label string) (*group, bool) {
	g, ok := b.byKey[key]
	if !ok {
		g = &group{id: b.unique("g" + digest(key, groupDigits)), label: label}
		b.byKey[key] = g
		b.groups = append(b.groups, g)
	}
	return g, !ok
}

// add names the candidate and gives it its CPU time.
func (b *builder) add(g *group, name, label string, nanoseconds float64, c *candidate) *candidate {
	c.ID, c.Label = b.unique(g.id+"/"+name), label
	c.Usage.CPUOps = tidy(nanoseconds)
	if c.Timing != memo.AtIngestion {
		c.Usage.LatencyMS = tidy(nanoseconds * msPerOp)
	}
	g.candidates = append(g.candidates, c)
	b.candidates++
	return c
}

func (c *candidate) usableBy(q int) bool { return c.only == nil || c.only.has(q) }

// queries is a sorted set of positions in the workload.
type queries []int

func (s queries) has(q int) bool {
	_, ok := slices.BinarySearch(s, q)
	return ok
}

func (s queries) with(more ...int) queries {
	for _, q := range more {
		if i, ok := slices.BinarySearch(s, q); !ok {
			s = slices.Insert(s, i, q)
		}
	}
	return s
}

func (s queries) where(keep func(int) bool) queries {
	kept := queries{}
	for _, q := range s {
		if keep(q) {
			kept = append(kept, q)
		}
	}
	return kept
}

// buckets groups values by key, in the order in which the keys first came.
type buckets[K comparable, V any] struct {
	keys   []K
	values map[K][]V
}

func (b *buckets[K, V]) add(key K, value V) {
	if b.values == nil {
		b.values = map[K][]V{}
	}
	if _, ok := b.values[key]; !ok {
		b.keys = append(b.keys, key)
	}
	b.values[key] = append(b.values[key], value)
}

func (b *buckets[K, V]) all(yield func(K, []V) bool) {
	for _, key := range b.keys {
		if !yield(key, b.values[key]) {
			return
		}
	}
}
