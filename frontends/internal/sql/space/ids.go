package space

import (
	"fmt"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// Ids are made of digests of what they stand for, and never of positions in the
// batch, so that they stay the same when other queries come and go:
//
//	by-region/3fa2c1/hash-join-9b07e4    query, result, operator
//	spool-5d41aa/3fa2c1-kept/spool       a shared result owns its groups

// Tag is a short digest.
func Tag(parts ...string) string { return rel.Digest(parts...)[:6] }

// Names gives out names that differ from each other.
type Names map[string]bool

// Unique returns name, with a number if it has been given out.
func (taken Names) Unique(name string) string {
	unique := name
	for n := 2; taken[unique]; n++ {
		unique = fmt.Sprintf("%s#%d", name, n)
	}
	taken[unique] = true
	return unique
}

// nameNodes names the results of an owner. Equal ones are numbered in the order
// in which they were made, which depends on the owner alone.
func (p *planner) nameNodes(o *owner) {
	taken := Names{}
	for _, n := range o.nodes {
		n.name = taken.Unique(Tag(p.shape(n).Key))
	}
}

func (p *planner) groupID(g *group) string {
	id := g.node.owner.name + "/" + g.node.name
	if len(g.order) > 0 {
		id += "-by-" + Tag(rel.OrderKey(g.order, p.shape(g.node).Of))
	}
	return id
}

// altName tells a candidate from the others of its group: by the shared result
// that it reads, or by a join's first input.
func (p *planner) altName(a *alt) string {
	name := strings.ReplaceAll(string(a.Kind), " ", "-")
	switch {
	case a.reads != "":
		return name + "-" + a.reads
	case a.Join != "":
		return name + "-" + Tag(p.shape(a.inputs[0].node).Key)
	}
	return name
}
