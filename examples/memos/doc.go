// Package memos shows how to state common choices as memos. Each JSON file here is
// whole, and the examples hold it to its best plan.
//
//	go run ./cmd/coplan select examples/memos/fixed-charge.json
package memos
