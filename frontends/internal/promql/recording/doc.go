// Package recording plans with what stock Prometheus can do, and rewrites rule
// files to match: a shared result becomes a recording rule, and its readers read
// it, filter it or roll it up.
//
// One round of rewriting goes:
//
//  1. round.go reads who writes and reads what, and scope.go who may share. site.go
//     finds the subexpressions that may be replaced; surroundings.go and template.go
//     say what would be noticed of that. Whatever is not known to be safe is left alone.
//  2. propose.go lists the results that could be recorded, and offer.go how each
//     site could read those or existing ones. shape.go proves which are safe to record,
//     bystander.go who else would see them, and read.go writes the reads.
//  3. choose.go writes that as a memo, priced by estimate.go, and selects.
//  4. emit.go turns the plan into edits.
//
// Rounds repeat until one changes nothing, so a second run has nothing to do.
// Before them, upgrade.go makes the first release's reads safe. rollout.go stages long
// windows, and compare.go prices the other options.
// docs/rules.md says why the results stay the same.
package recording
