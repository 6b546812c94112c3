package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/document"
)

// Placeholder starts the word that stands for a dashboard variable with no value.
const Placeholder = "var__"

// variable is a dashboard variable and its current values.
type variable struct {
	values []string
	// pattern is set if Grafana writes the values as a regular expression.
	pattern bool
}

func (b *board) readVariables(doc document.Object) {
	for _, item := range doc.Get("__inputs").List() {
		if input := item.Object(); input.Get("type").Scalar() == "datasource" {
			b.sources[input.Get("name").Scalar()] = input.Get("pluginId").Scalar()
		} else {
			b.vars[input.Get("name").Scalar()] = variable{values: input.Get("value").Texts()}
		}
	}
	for _, item := range doc.Get("templating").Object().Get("list").List() {
		o := item.Object()
		name := o.Get("name").Scalar()
		b.variables[name] = true
		switch kind := o.Get("type").Scalar(); kind {
		case "datasource":
			b.sources[name] = o.Get("query").Scalar()
		case "", "query", "custom", "constant", "textbox", "interval", "switch": // These are only text.
		default:
			b.hazard = fmt.Sprintf("Grafana may add to its queries from the %s variable $%s", kind, name)
		}
		b.vars[name] = readVariable(o)
	}
}

func readVariable(o document.Object) variable {
	all := o.Get("includeAll").Scalar() == "true"
	v := variable{pattern: all || o.Get("multi").Scalar() == "true"}
	for current := o.Get("current"); current.IsObject(); { // Some tools save a whole option as the value.
		current = current.Object().Get("value")
		v.values = current.Texts()
	}
	var options []string
	switch query := o.Get("query").Scalar(); o.Get("type").Scalar() {
	case "constant", "textbox":
		options = []string{query}
	case "custom", "interval":
		for option := range strings.SplitSeq(query, ",") {
			if _, value, ok := strings.Cut(option, " : "); ok {
				option = value
			}
			options = append(options, strings.TrimSpace(option))
		}
	}
	if slices.Contains(v.values, "$__all") || all && len(v.values) == 0 {
		if custom := o.Get("allValue").Scalar(); custom != "" || len(options) == 0 {
			return variable{values: []string{cmp.Or(custom, ".*")}}
		}
		v.values = options
	}
	if len(v.values) == 0 && len(options) > 0 {
		v.values = options[:1]
	}
	return v
}

// reference matches $name, ${name}, ${name:format} and [[name]].
var reference = regexp.MustCompile(`\$(\w+)|\$\{(\w+)(?::([\w:]+))?\}|\[\[(\w+)(?::(\w+))?\]\]`)

// expand fills in variables. Like Grafana, it leaves unknown names alone: "$1"
// belongs to label_replace.
func (b *board) expand(text string, builtin map[string]string, depth int) string {
	size := len(text)
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if size > maxExprBytes || depth > 3 {
			return ref
		}
		m := reference.FindStringSubmatch(ref)
		value := ref
		if found, ok := b.lookUp(m[1]+m[2]+m[4], m[3]+m[5], builtin); ok {
			value = b.expand(found, builtin, depth+1)
		}
		size += len(value) + 1
		return value
	})
}

func (b *board) lookUp(name, format string, builtin map[string]string) (string, bool) {
	b.variables[name] = true
	if value, ok := b.Variables[name]; ok {
		return value, true
	}
	if end, ok := map[string]string{"__from": "start()", "__to": "end()"}[name]; ok && format == "date:seconds" {
		return end, true
	} else if ok && format == "" {
		return "(" + end + " * 1000)", true
	}
	if strings.HasPrefix(name, "__auto_interval") {
		name = "__auto"
	}
	if value, ok := builtin[name]; ok {
		return value, true
	}
	v, ok := b.vars[name]
	if ok && len(v.values) == 0 {
		b.assume("$%s has no value: it stands for one (--var %s=VALUE sets it)", name, name)
		return Placeholder + name, true
	}
	return v.format(format), ok
}

func (v variable) format(format string) string {
	switch format {
	case "csv", "raw":
		return strings.Join(v.values, ",")
	case "pipe", "text":
		return strings.Join(v.values, "|")
	}
	values := slices.Clone(v.values)
	for i, value := range values {
		if reference.MatchString(value) {
			continue
		}
		if v.pattern || format == "regex" {
			value = regexp.QuoteMeta(value)
		}
		values[i] = strings.ReplaceAll(value, `\`, `\\`) // it lands in a PromQL string
	}
	if len(values) > 1 {
		return "(" + strings.Join(values, "|") + ")"
	}
	return strings.Join(values, "")
}
