package space

import (
	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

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

// widthOf is the mean bytes of those columns in a row.
func widthOf(cols []*rel.Column) (bytes float64) {
	for _, c := range cols {
		if c.Base != nil {
			bytes += c.Base.Width
		} else {
			bytes += catalog.TypeWidth(c.Type)
		}
	}
	return bytes
}

// maxToast is the most bytes of TOAST for each row that a table of rows may copy. The
// queries fetch only the values that they show, and the number of rows is a guess.
const maxToast = 100

// toastOf is the bytes that a row of those columns may have out of line.
func toastOf(cols []*rel.Column) (bytes float64) {
	for _, c := range cols {
		if c.Base != nil {
			bytes = max(bytes, c.Base.Stats.Toast)
		} else if c.Def != nil && !rel.IsNumber(c.Type) && !rel.IsTime(c.Type) && c.Type != "bool" {
			bytes = max(bytes, toastOf(rel.ColumnsOf(c.Def)))
		}
	}
	return bytes
}
