package recording

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// templateUse is what an alert's templates read.
type templateUse struct {
	// around has the metric name, and the digits of the value.
	around surroundings
	// queries are the selectors of the function "query". An empty one may select anything.
	queries []workload.Selector
}

// templatePrelude is what Prometheus defines before each template.
const templatePrelude = "{{$labels := 0}}{{$externalLabels := 0}}{{$externalURL := 0}}{{$value := 0}}"

func templateUseOf(rule *rulefile.Rule) (use templateUse) {
	for _, templates := range []map[string]string{rule.Annotations, rule.AllLabels()} {
		for _, key := range slices.Sorted(maps.Keys(templates)) {
			if rule.Alert != "" && strings.Contains(templates[key], "{{") {
				use.read(templates[key])
			}
		}
	}
	return use
}

func (u *templateUse) read(text string) {
	tree, defined := parse.New("alert"), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(templatePrelude+text, "", "", defined); err != nil {
		u.sees(nil)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		u.visit(defined[name].Root, false)
	}
}

// visit walks a template. Where dot is rebound, what it stands for has been visited already.
func (u *templateUse) visit(node parse.Node, rebound bool) {
	branch := func(b *parse.BranchNode, rebinds bool) {
		u.visit(b.Pipe, rebound)
		u.visit(b.List, rebound || rebinds)
		if b.ElseList != nil {
			u.visit(b.ElseList, rebound)
		}
	}
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			u.visit(child, rebound)
		}
	case *parse.ActionNode:
		u.visit(n.Pipe, rebound)
	case *parse.IfNode:
		branch(&n.BranchNode, false)
	case *parse.WithNode:
		branch(&n.BranchNode, true)
	case *parse.RangeNode:
		branch(&n.BranchNode, true)
	case *parse.TemplateNode:
		u.sees(nil)
	case *parse.ChainNode:
		u.visit(n.Node, rebound)
	case *parse.PipeNode:
		u.pipeline(n, rebound)
	case *parse.VariableNode:
		u.variable(n.Ident)
	case *parse.FieldNode:
		if !rebound {
			u.sees(n.Ident)
		}
	case *parse.DotNode:
		if !rebound {
			u.sees(nil)
		}
	}
}

func (u *templateUse) pipeline(pipe *parse.PipeNode, rebound bool) {
	for i, command := range pipe.Cmds {
		for j, arg := range command.Args {
			if arg.String() != "query" || arg.Type() != parse.NodeIdentifier {
				u.visit(arg, rebound)
				continue
			}
			var source []parse.Node
			if j == 0 && len(command.Args) > 1 {
				source = command.Args[1:]
			} else if j == 0 && i == 1 {
				source = pipe.Cmds[0].Args
			}
			u.queries = append(u.queries, querySelectors(source)...)
		}
	}
}

func (u *templateUse) variable(path []string) {
	switch path[0] {
	case "$":
		u.sees(path[1:])
	case "$labels":
		u.sees(append([]string{"Labels"}, path[1:]...))
	case "$value":
		u.sees([]string{"Value"})
	}
}

// sees notes a use of the alert's data at a path of fields: with none, of all of it.
func (u *templateUse) sees(path []string) {
	whole := len(path) == 0
	if whole || path[0] == "Value" {
		u.around.fragile = true
	}
	if whole || path[0] == "Labels" && (len(path) == 1 || path[1] == model.MetricNameLabel) {
		u.around.name = nameSeen
	}
}

var (
	windowVerb = regexp.MustCompile(`\[%[^\]]*\]`)
	printfVerb = regexp.MustCompile(`%[-+# 0-9.\[\]]*[a-zA-Z]`)
)

// querySelectors finds what a template's query may select, from the words that
// make its text: a string, or printf with one.
func querySelectors(words []parse.Node) []workload.Selector {
	anything := []workload.Selector{{}}
	if len(words) == 0 {
		return anything
	}
	if pipe, ok := words[0].(*parse.PipeNode); ok && len(pipe.Cmds) == 1 {
		return querySelectors(pipe.Cmds[0].Args)
	}
	formatted := len(words) > 1 && words[0].String() == "printf"
	if formatted {
		words = words[1:]
	}
	literal, ok := words[0].(*parse.StringNode)
	if !ok {
		return anything
	}
	text := literal.Text
	if formatted {
		text = strings.ReplaceAll(windowVerb.ReplaceAllString(text, "[5m]"), "%q", `"%s"`)
		text = printfVerb.ReplaceAllString(text, workload.Placeholder)
	}
	e, err := workload.ParseExpr(text)
	if err != nil {
		return anything
	}
	selectors := workload.Selectors(e)
	for i, selector := range selectors {
		selectors[i] = selector.Known()
	}
	return selectors
}
