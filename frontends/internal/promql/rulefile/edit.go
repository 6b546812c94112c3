package rulefile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/prometheus/prometheus/model/rulefmt"
	"go.yaml.in/yaml/v3"
)

// ErrLayout is for an edit that would not read back as it was meant.
var ErrLayout = errors.New("its YAML is laid out in a way that cannot be edited safely")

// Recording is a recording rule to add.
type Recording struct{ Record, Expr string }

// Changes are edits to the rules of one or more files. None may touch a frozen
// group, or the expression of a frozen rule.
type Changes struct {
	// Exprs gives rules new expressions.
	Exprs map[*Rule]string
	// Before adds rules directly before others.
	Before map[*Rule][]Recording
}

type splice struct {
	from, to int
	text     string
	// lines is set if any text that follows must start a new line. At the end of a file, a line break could change a block scalar.
	lines bool
}

// Apply returns the file with those of the changes that concern it.
func (f *File) Apply(c Changes) (*File, error) {
	var splices []splice
	var want [][]rulefmt.Rule
	for _, g := range f.Groups {
		var rules []rulefmt.Rule
		for _, r := range g.Rules {
			for _, added := range c.Before[r] {
				splices = append(splices, f.insertion(r, added))
				rules = append(rules, rulefmt.Rule{Record: added.Record, Expr: added.Expr})
			}
			spec := r.Rule
			if expr, ok := c.Exprs[r]; ok {
				splices = append(splices, f.replacement(r, expr))
				spec.Expr = expr
			}
			rules = append(rules, spec)
		}
		want = append(want, rules)
	}
	return f.spliced(splices, want)
}

// Merge moves the rules of some groups, each to the end of an earlier one in the same list, which
// stays. All must be movable.
func (f *File) Merge(into map[*Group]*Group) (*File, error) {
	var splices []splice
	var want [][]rulefmt.Rule
	position := map[*Group]int{}
	for _, g := range f.Groups {
		if target := into[g]; target != nil {
			splices = append(splices, f.move(target, g)...)
			want[position[target]] = append(want[position[target]], specs(g.Rules)...)
		} else {
			position[g], want = len(want), append(want, specs(g.Rules))
		}
	}
	return f.spliced(splices, want)
}

func (f *File) move(into, from *Group) []splice {
	s := f.source
	_, target, indent := s.item(into.Rules[len(into.Rules)-1].node)
	groupFirst, groupEnd, _ := s.item(from.node)
	first, _, oldIndent := s.item(from.Rules[0].node)
	_, end, _ := s.item(from.Rules[len(from.Rules)-1].node)

	var moved strings.Builder
	if !strings.HasSuffix(s.text[:s.starts[target]], "\n") {
		moved.WriteString("\n")
	}
	fmt.Fprintf(&moved, "%s# From the group %s.\n", spaces(indent), strconv.Quote(from.Name))
	for i := groupFirst; i < groupEnd; i++ {
		switch inRules := first <= i && i < end; {
		case inRules && s.blank(i):
			moved.WriteString("\n")
		case inRules:
			moved.WriteString(spaces(indent) + s.line(i)[min(oldIndent, s.indentOf(i)):])
		case s.comment(i):
			moved.WriteString(spaces(indent) + s.line(i)[s.indentOf(i):])
		}
	}
	return []splice{{s.starts[target], s.starts[target], moved.String(), true}, {from: s.starts[groupFirst], to: s.starts[groupEnd]}}
}

func specs(rules []*Rule) []rulefmt.Rule {
	var out []rulefmt.Rule
	for _, r := range rules {
		out = append(out, r.Rule)
	}
	return out
}

// spliced edits the text, reads it again, and makes sure that it says what was meant.
func (f *File) spliced(splices []splice, want [][]rulefmt.Rule) (*File, error) {
	if len(splices) == 0 {
		return f, nil
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	refusal := fmt.Errorf("%s: %w", f.Path, ErrLayout)
	var text strings.Builder
	at, owed := 0, ""
	write := func(more string) {
		if more != "" {
			text.WriteString(owed + more)
			owed = ""
		}
	}
	for _, s := range splices {
		if s.from < at {
			return nil, refusal
		}
		write(f.source.text[at:s.from] + s.text)
		if at = s.to; s.lines && !strings.HasSuffix(s.text, "\n") {
			owed = "\n"
		}
	}
	write(f.source.text[at:])

	edited, err := Parse(f.Path, f.encode(text.String()))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", refusal, err)
	}
	same := func(g *Group, rules []rulefmt.Rule) bool { return slices.EqualFunc(specs(g.Rules), rules, sameRule) }
	if !slices.EqualFunc(edited.Groups, want, same) {
		return nil, refusal
	}
	return edited, nil
}

func sameRule(a, b rulefmt.Rule) bool {
	a.Expr, b.Expr = strings.TrimSpace(a.Expr), strings.TrimSpace(b.Expr)
	return reflect.DeepEqual(a, b)
}

func (f *File) insertion(before *Rule, added Recording) splice {
	s := f.source
	if before.Group.rules.Style&yaml.FlowStyle != 0 {
		at := s.offset(before.node)
		return splice{from: at, to: at, text: fmt.Sprintf(`{"record": %s, "expr": %s}, `, strconv.Quote(added.Record),
			strconv.Quote(added.Expr))}
	}
	first, end, indent := s.item(before.node)
	text := fmt.Sprintf("%s- record: %s\n%[1]s  expr: %[3]s\n", spaces(indent), scalar(added.Record, 0),
		scalar(added.Expr, 0))
	if first > 0 && s.blank(first-1) && (end == s.lines() || s.blank(end)) {
		text += "\n"
	}
	return splice{from: s.starts[first], to: s.starts[first], text: text}
}

func (f *File) replacement(r *Rule, expr string) splice {
	s, style := f.source, r.expr.Style
	if style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
		if style == 0 && r.node.Style&yaml.FlowStyle != 0 {
			style = yaml.DoubleQuotedStyle
		}
		return splice{from: s.offset(r.expr), to: s.scalarEnd(r.expr), text: scalar(strings.TrimSpace(expr), style)}
	}
	// Only a block that states its indentation can start with spaces, and it keeps them.
	expr = strings.TrimLeft(strings.TrimRightFunc(expr, unicode.IsSpace), "\n")
	first, end, indent := s.block(r.key, r.expr)
	header := s.text[s.offset(r.expr):s.starts[first]]
	if strings.Contains(expr, "\n") {
		header = "|" + header[1:] // Folding would let a PromQL comment swallow the next line.
	}
	var text strings.Builder
	text.WriteString(header)
	for line := range strings.SplitSeq(expr, "\n") {
		if line != "" {
			text.WriteString(spaces(indent))
		}
		text.WriteString(line + "\n")
	}
	return splice{from: s.offset(r.expr), to: s.starts[end], text: text.String()}
}

// scalar writes text on one line, in the given style where that can hold it.
func scalar(text string, style yaml.Style) string {
	if style == yaml.DoubleQuotedStyle || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	var read map[string]yaml.Node
	if style == 0 && yaml.Unmarshal([]byte("k: "+text), &read) == nil {
		if n := read["k"]; n.Value == text && n.ShortTag() == "!!str" {
			return text
		}
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func spaces(n int) string { return strings.Repeat(" ", n) }

// New returns a plain rule file with one group.
func New(path, group string, rules ...Recording) (*File, error) {
	text := fmt.Appendf(nil, "groups:\n  - name: %s\n    rules:\n", scalar(group, 0))
	for _, r := range rules {
		text = fmt.Appendf(text, "      - record: %s\n        expr: %s\n", scalar(r.Record, 0), scalar(r.Expr, 0))
	}
	return Parse(path, text)
}
