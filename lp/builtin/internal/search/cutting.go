package search

// cutRoot reports whether the search goes on.
func (s *search) cutRoot() bool { return true }
