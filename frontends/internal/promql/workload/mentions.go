package workload

import (
	"regexp"
	"strings"

	"github.com/coplan/coplan/frontends/internal/document"
)

// Mention is text in an input that is not planned, but may read or write series.
type Mention struct {
	Origin Origin
	// Query, which need not parse, Template or Record is set.
	Query, Template, Record string
}

const queryWords = `(?i)(expr|expression|query|queries|matchers|match\[\])`

var (
	queryKey   = regexp.MustCompile(queryWords + `$`)
	holdsQuery = regexp.MustCompile(queryWords + `["']?\s*:`)
	// selectsOtherData matches the systems whose selectors only look like PromQL's.
	selectsOtherData = regexp.MustCompile(`(?i)loki|tempo`)
)

// maxEmbedding is how deep files may lie within files, as a dashboard does in a ConfigMap.
const maxEmbedding = 3

// findMentions goes by the names of keys, and so needs to know no schema.
func (l *loader) findMentions(doc document.Value, at Origin, depth int) {
	doc.Walk("", func(key string, v document.Value) bool {
		if v.IsObject() {
			return !l.accountsFor(v.Object())
		} else if depth == 0 {
			at.Line = v.Line()
		}
		switch text := v.Scalar(); {
		case text == "" || l.accounted[text]:
		case key == "record":
			l.w.Mentions = append(l.w.Mentions, Mention{Origin: at, Record: text})
		case depth < maxEmbedding && strings.Contains(text, ":") && holdsQuery.MatchString(text) && !queryKey.MatchString(key):
			embedded, err := document.Parse(at.File, []byte(text))
			for _, doc := range embedded {
				l.findMentions(doc, at, depth+1)
			}
			if err != nil { // It may be a template.
				for line := range strings.Lines(text) {
					l.w.Mentions = append(l.w.Mentions, Mention{Origin: at, Query: line})
				}
			}
		case queryKey.MatchString(key):
			l.w.Mentions = append(l.w.Mentions, Mention{Origin: at, Query: text})
		case strings.Contains(text, "{{") && strings.Contains(text, "query"):
			l.w.Mentions = append(l.w.Mentions, Mention{Origin: at, Template: text})
		}
		return true
	})
}

// accountsFor reports whether an object is a query that is planned, or is about logs or traces.
func (l *loader) accountsFor(o document.Object) bool {
	var b board
	kinds := b.sourceType(o.Get("datasource")) + b.sourceType(o.Get("datasourceUid")) +
		o.Get("apiVersion").Scalar() + o.Get("kind").Scalar() + o.Get("group").Scalar()
	return l.accounted[o.Get("expr").Scalar()] || selectsOtherData.MatchString(kinds)
}
