package bind

import (
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// mayCollate reports whether values of a type may have a collation.
func mayCollate(typ string) bool { return typ != "bool" && !rel.IsNumber(typ) && !rel.IsTime(typ) }

func collationOf(typ string) string {
	_, collation, _ := strings.Cut(typ, catalog.Collate)
	return collation
}

// collated returns typ with the collation that a value gets from the parts that it is made of.
func (b *binding) collated(typ string, parts ...*rel.Expr) string {
	for _, part := range parts {
		switch own, other := collationOf(typ), collationOf(part.Type); {
		case other == "" || other == own || !mayCollate(typ):
		case own == "":
			typ += catalog.Collate + other
		default: // Such a value may have none, which no column of a spool could hold.
			b.giveUp("it mixes the collations %s and %s", own, other)
		}
	}
	return typ
}

// explicit reports whether e's collation comes from COLLATE. That overrides any
// other, but would not once e had become a column.
func explicit(e *rel.Expr) bool {
	return e.Is("collate") || mayCollate(e.Type) && slices.ContainsFunc(e.Args, explicit)
}
