// Package recording plans with what stock Prometheus can do, and rewrites rule
// files to match: a shared result becomes a recording rule, and its readers read
// it, filter it or roll it up.
//
// One round of rewriting goes:
//
//  1. site.go finds the subexpressions that may be replaced, and what their
//     surroundings would notice of it.
//  2. propose.go lists the results that could be recorded, and offer.go how each
//     site could read those or existing ones. shape.go proves which are safe to record.
//  3. choose.go writes that as a memo, priced by estimate.go, and selects.
//  4. emit.go turns the plan into edits.
//
// Rounds repeat until one changes nothing, so a second run has nothing to do.
// docs/rules.md says why the results stay the same.
package recording
