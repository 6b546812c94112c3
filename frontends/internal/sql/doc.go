// Package sql holds the tests of the SQL front end, whose packages are below it.
// They are together because most run the whole pipeline.
//
//	syntax ─▶ catalog, bind ─▶ rel ─▶ estimate, space ─▶ memo ─▶ coplan.Select ─▶ report, script
//
// batch reads the files, and pgread a server's catalogs. verify runs
// a script's parts beside their originals, pgtest starts a server, and lists adds to package slices.
package sql
