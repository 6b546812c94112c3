package lp

import "fmt"

// Fail records a mistake, for code that builds on a model and has no other way
// to report one. [Model.Err] and [Solve] return the first, as an [ErrInvalidModel].
func (m *Model) Fail(cause error) {
	if m.err == nil {
		m.err = fmt.Errorf("%w: %w", ErrInvalidModel, cause)
	}
}
