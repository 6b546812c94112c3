module github.com/coplan/coplan

go 1.24.0
