package recording

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
)

// chosenSites lists the outermost sites that the plan replaces, in the order written.
func chosenSites(sites []*site) (chosen []*site) {
	for _, at := range sites {
		if at.chosen != nil {
			chosen = append(chosen, at)
		} else {
			chosen = append(chosen, chosenSites(at.children)...)
		}
	}
	return chosen
}

// walkResults visits each result that a reader comes to depend on, producers first.
func walkResults(rd *reader, visit func(*result)) {
	for _, at := range chosenSites(rd.sites) {
		for _, res := range at.chosen.results {
			if !res.exists {
				walkResults(res.def, visit)
			}
			visit(res)
		}
	}
}

// edits are what a round decided.
type edits struct {
	rulefile.Changes
	panels map[*panel]string
	// forPanels are the new rules that only dashboards read.
	forPanels []rulefile.Recording
	// added names the new rules, and series counts theirs.
	added   map[string]bool
	series  float64
	windows []*Window
	// stale is set if a rule comes to read another group's result.
	stale bool
}

// emit adds the scope's plan to the edits. A new rule goes directly before its
// first reader.
func (s *scope) emit(e *edits) {
	for _, rd := range s.readers {
		chosen := chosenSites(rd.sites)
		if len(chosen) == 0 || rd.rule == nil && rd.panel == nil {
			continue
		}
		for _, at := range chosen {
			if res := at.chosen.results[0]; s.reach == acrossGroups && res.housed(rd) != rd.rule.Group {
				at.chosen.loosen(s.every)
				e.stale = true
			}
		}
		var added []rulefile.Recording
		walkResults(rd, func(res *result) {
			if !res.exists && !e.added[res.name] {
				e.added[res.name] = true
				e.series += s.prices.series(res.def.root)
				added = append(added, rulefile.Recording{Record: res.name, Expr: s.remembered(res.def)})
			}
		})
		if rd.panel != nil {
			e.panels[rd.panel] = rd.rewritten()
			e.forPanels = append(e.forPanels, added...)
			continue
		}
		e.Exprs[rd.rule] = s.remembered(rd)
		e.Before[rd.rule] = added
		for _, at := range chosen {
			if at.chosen.window != nil {
				at.chosen.window.Position = s.originalPosition(rd.position)
				e.windows = append(e.windows, at.chosen.window)
			}
		}
	}
}

// housed is the group of a result: for a new one, that of its first reader.
func (res *result) housed(by *reader) *rulefile.Group {
	res.home = cmp.Or(res.home, by.rule.Group)
	return res.home
}

// remembered is a rule's new text. A panel with the old one can still read the rule.
func (s *scope) remembered(rd *reader) string {
	text := rd.rewritten()
	if s.reach == withinGroups {
		s.was[strings.TrimSpace(text)] = cmp.Or(s.was[strings.TrimSpace(rd.text)], rd.root)
	}
	return text
}

// originalPosition is a rule's position, not counting the rules added before it.
func (r *round) originalPosition(position int) (original int) {
	for _, rd := range r.rules[:position] {
		if !r.added[rd.rule.Record] {
			original++
		}
	}
	return original
}

var (
	endsInWord   = regexp.MustCompile(`[\w:]$`)
	startsInWord = regexp.MustCompile(`^[\w:]`)
)

// rewritten is the reader's text with its chosen sites replaced, and all else as written.
func (rd *reader) rewritten() string {
	var out strings.Builder
	done := 0
	for _, at := range chosenSites(rd.sites) {
		out.WriteString(rd.text[done:at.from])
		comments, previous := rd.tokensAround(at)
		// A bare group_left would take the parentheses for its list of labels.
		if (previous == parser.GROUP_LEFT || previous == parser.GROUP_RIGHT) && strings.HasPrefix(at.chosen.text, "(") {
			out.WriteString("() ")
		} else if endsInWord.MatchString(rd.text[:at.from]) {
			out.WriteString(" ")
		}
		line := rd.text[strings.LastIndexByte(rd.text[:at.from], '\n')+1:]
		for _, comment := range comments {
			out.WriteString(comment + "\n" + line[:len(line)-len(strings.TrimLeft(line, " \t"))])
		}
		out.WriteString(at.chosen.text)
		done = at.from + len(strings.TrimRight(rd.text[at.from:at.to], " \t\r\n"))
		if startsInWord.MatchString(rd.text[done:]) {
			out.WriteString(" ")
		}
	}
	return out.String() + rd.text[done:]
}

// tokensAround returns the comments within a site, and the token before it.
func (rd *reader) tokensAround(at *site) (comments []string, previous parser.ItemType) {
	lexer := parser.Lex(rd.parsedText()[:at.to])
	for {
		var item parser.Item
		switch lexer.NextItem(&item); {
		case item.Typ == parser.EOF || item.Typ == parser.ERROR:
			return comments, previous
		case item.Typ == parser.COMMENT && int(item.Pos) >= at.from:
			comments = append(comments, rd.text[item.Pos:int(item.Pos)+len(item.Val)])
		case item.Typ != parser.COMMENT && int(item.Pos) < at.from:
			previous = item.Typ
		}
	}
}

// parsedText is the text that root was parsed from. It is as long as text.
func (rd *reader) parsedText() string {
	if rd.panel != nil {
		return rd.panel.masked
	}
	return rd.text
}
