package bind

import (
	"slices"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// Derived is a view, or a table that the batch creates, with the query that gives its rows.
type Derived struct {
	Table *catalog.Table
	rel.Select
}

// view is what its definition tells of a view. Queries read the view itself, by
// its name, since the definition runs with the rights of the view's owner.
type view struct {
	opaque, wavers string
	Footprint
}

func (b *Binder) definition(v *catalog.View) *binding {
	path := b.Catalog.Path
	defer func() { b.Catalog.Path = path }()
	if v.Path != nil {
		b.Catalog.Path = v.Path
	}
	q := &binding{Binder: b, stmt: v.Statement}
	q.query.Select = unknownRows()
	if v.Query == nil || v.Statement.Spliced() != "" {
		q.fail(-1, "it is not made from a SELECT that can be read")
		return q
	}
	if q.whole(v.Query); !b.namesOnly {
		b.trace(&q.query.Footprint, v.Query)
	}
	return q
}

// Describe is for [catalog.Catalog.Describe].
func Describe(c *catalog.Catalog, t *catalog.Table, v *catalog.View) {
	(&Binder{Catalog: c, namesOnly: true}).definition(v).describe(t, v.Columns)
}

// describe gives a table the query's columns, the first of them under other names.
func (b *binding) describe(t *catalog.Table, aliases []string) {
	names := b.renamed(b.query.Names, aliases, -1)
	switch {
	case b.err != nil:
		t.Opaque = b.err.Error()
		return
	case slices.Contains(names, anyName) || b.guessed:
		t.Opaque = "in its query, " + b.query.Opaque
		return
	}
	for i, name := range names {
		if !b.building() { // Binding has gone on with placeholders.
			t.AddColumn(name, "")
			continue
		}
		e := typed(b.query.Outputs[i])
		col := t.AddColumn(name, e.Type)
		if e.Base() != nil {
			col.Modifier = e.Col.Base.Modifier
			col.Nondeterministic = e.Col.Base.Nondeterministic
		}
	}
}

// readView makes the query opaque unless the view can be treated as a table.
func (b *binding) readView(t *catalog.Table) {
	if b.namesOnly {
		return
	}
	if v := b.viewOf(t); v.opaque != "" {
		b.giveUp("in the view %s, %s", t.FullName(), v.opaque)
	}
}

func (b *Binder) viewOf(t *catalog.Table) view {
	if _, known := b.views[t]; !known {
		b.views[t] = view{opaque: "it reads itself"}
		b.views[t] = b.bindView(t)
	}
	return b.views[t]
}

func (b *Binder) bindView(t *catalog.Table) view {
	if t.View.Statement == nil {
		if err := t.View.Fetch(); err != nil {
			b.failure = err
			return view{opaque: err.Error()}
		}
	}
	q := b.definition(t.View)
	if q.err != nil {
		return view{opaque: q.err.Error(), Footprint: Footprint{Effect: Writes}}
	}
	t.Under = lists.FlatMap(q.query.Tables, (*catalog.Table).Scanned)
	if len(t.Under) > maxSelects {
		t.Under = nil
		q.giveUp("it reads more than %d tables", maxSelects)
	}
	v := view{opaque: q.query.Opaque, Footprint: q.query.Footprint}
	if q.building() {
		v.wavers = q.query.Rel.Wavers(b.wavers)
		t.Fallible = t.Fallible || !q.query.Total()
		b.derived = append(b.derived, Derived{t, q.query.Select})
	}
	return v
}

// wavers is for [rel.Rel.Wavers].
func (b *Binder) wavers(t *catalog.Table) string { return b.views[t].wavers }
