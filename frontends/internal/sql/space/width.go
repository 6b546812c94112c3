package space

import "github.com/coplan/coplan/frontends/internal/sql/rel"

// PostgreSQL keeps a row within one page. It moves long values out of the row, and leaves a pointer for each.
const (
	maxRowBytes = 8160 - 256 // less a header with its bitmap of NULLs
	// slotBytes is the most that a value of a plain type, or a pointer, takes with its padding.
	slotBytes = 24
	// wideSlotBytes is that of the widest fixed type, name.
	wideSlotBytes = 64
)

// fits reports whether a table can hold any values of those columns. It then has
// fewer than PostgreSQL's 1,600 columns, too.
func fits(cols []*rel.Column) bool {
	bytes := 0
	for _, c := range cols {
		switch {
		case rel.IsNumber(c.Type) && c.Type != "numeric" || rel.IsTime(c.Type) || c.Type == "bool":
			bytes += 8
		case rel.IsPlain(c.Type):
			bytes += slotBytes
		default:
			bytes += wideSlotBytes
		}
	}
	return bytes <= maxRowBytes
}
