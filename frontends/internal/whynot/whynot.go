// Package whynot answers --why-not, and writes the text of a front end's plan command.
package whynot

import (
	"errors"
	"io"
	"slices"

	"github.com/coplan/coplan"
)

// Answer is the outcome of forcing a candidate into the plan.
type Answer struct {
	Candidate string `json:"candidate"`
	// Forbidden says what rules the candidate out. If it is empty, Plan runs it.
	Forbidden string            `json:"forbidden,omitempty"`
	Plan      *coplan.Selection `json:"plan,omitempty"`
}

// Ask finds the best plan that runs the candidate, by calling search unless best does.
// That no such plan exists is an answer, not an error. With no candidate, the answer is nil.
func Ask(candidate string, best *coplan.Selection, search func() (*coplan.Selection, error)) (*Answer, error) {
	if candidate == "" {
		return nil, nil
	}
	if Runs(best, candidate) {
		return &Answer{Candidate: candidate, Plan: best}, nil
	}
	forced, err := search()
	infeasible, ok := errors.AsType[*coplan.InfeasibleError](err)
	switch {
	case !ok:
		return &Answer{Candidate: candidate, Plan: forced}, err
	case infeasible.Query == "":
		return &Answer{Candidate: candidate, Forbidden: infeasible.Detail}, nil
	}
	return &Answer{Candidate: candidate, Forbidden: infeasible.Query + ": " + infeasible.Detail}, nil
}

// Runs reports whether the plan has a node of the candidate.
func Runs(s *coplan.Selection, candidate string) bool {
	return slices.ContainsFunc(s.Nodes, func(n coplan.Node) bool { return n.Candidate == candidate })
}

// Report tells a plan in the words of one query language.
type Report interface {
	Write(io.Writer) error
	WriteCandidates(io.Writer) error
	WriteWhyNot(io.Writer, *Answer) error
}

// WriteText writes the candidates if they are asked for, the plan, and the answer unless it is nil.
func WriteText(w io.Writer, r Report, candidates bool, why *Answer) error {
	if candidates {
		if err := r.WriteCandidates(w); err != nil {
			return err
		}
	}
	if err := r.Write(w); err != nil || why == nil {
		return err
	}
	return r.WriteWhyNot(w, why)
}
