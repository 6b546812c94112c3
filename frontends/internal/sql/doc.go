// Package sql holds the tests of the SQL front end, whose packages are below it.
// They are together because each process spends seconds loading the parser.
//
//	syntax ─▶ catalog, bind ─▶ rel ─▶ estimate, space ─▶ memo ─▶ coplan.Select ─▶ report, script
//
// batch reads the files, pgstats a server's statistics, and pgtest starts a server.
package sql
