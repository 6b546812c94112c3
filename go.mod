module github.com/coplan/coplan

go 1.24.0

require (
	github.com/ebitengine/purego v0.10.2
	github.com/golang/glog v1.2.5
	github.com/google/go-cmp v0.7.0
	golang.org/x/text v0.34.0
	gonum.org/v1/gonum v0.17.0
)
