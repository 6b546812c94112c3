package recording

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
)

var notInName = regexp.MustCompile(`[^a-zA-Z0-9_]+`)

// newName is level:metric:operations. The operations end in a hash of the
// expression and of its group, so that names differ even between files that
// are rewritten apart.
func (s *scope) newName(e parser.Expr) string {
	parts := []string{level(shapeOf(e)), metric(e), operations(e)}
	for i, part := range parts {
		parts[i] = notInName.ReplaceAllString(part, "_")
	}
	for attempt := 0; ; attempt++ {
		hash := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%d", s.home, canon.Key(e), attempt))
		name := fmt.Sprintf("%s_%x", strings.Join(parts, ":"), hash[:4])
		if '0' <= name[0] && name[0] <= '9' {
			name = "_" + name
		}
		if !s.taken[name] {
			return name
		}
	}
}

func level(s shape) string {
	switch names := strings.Join(s.labels.Names, "_"); {
	case s.labels.Except && names == "":
		return "series"
	case s.labels.Except:
		return "without_" + names
	case names == "":
		return "all"
	default:
		return names
	}
}

func metric(e parser.Expr) string {
	name := metrics(e)[0]
	if parts := strings.Split(name, ":"); len(parts) == 3 && parts[1] != "" {
		return parts[1]
	}
	return strings.TrimSuffix(name, "_total")
}

// maxOperations keeps names short.
const maxOperations = 3

// operations lists them newest first, leaving out a sum if there are others.
func operations(e parser.Expr) string {
	var ops []string
	for n := range canon.Nodes[parser.Node](e) {
		if op := operation(n); op != "" && !slices.Contains(ops, op) {
			ops = append(ops, op)
		}
	}
	if len(ops) > 1 {
		ops = slices.DeleteFunc(ops, func(op string) bool { return op == "sum" })
	}
	return strings.Join(ops[:min(len(ops), maxOperations)], "_")
}

func operation(n parser.Node) string {
	switch n := n.(type) {
	case *parser.AggregateExpr:
		return n.Op.String()
	case *parser.UnaryExpr:
		return "signed"
	case *parser.Call:
		if window := canon.Range(n); window != nil {
			return n.Func.Name + model.Duration(window.Range).String()
		}
		return n.Func.Name
	case *parser.BinaryExpr:
		words := map[parser.ItemType]string{
			parser.ADD: "plus", parser.SUB: "minus", parser.MUL: "times", parser.DIV: "ratio", parser.MOD: "mod", parser.POW: "pow",
		}
		if word, ok := words[n.Op]; ok {
			return word
		} else if n.Op.IsComparisonOperator() {
			return "filter"
		}
		return n.Op.String()
	}
	return ""
}
