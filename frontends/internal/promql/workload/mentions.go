package workload

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/coplan/coplan/frontends/internal/document"
	"github.com/coplan/coplan/internal/textfile"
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
	selectsOtherData = regexp.MustCompile(`(?i)loki|tempo([^r]|$)`)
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
		case queryKey.MatchString(key):
			l.w.Mentions = append(l.w.Mentions, Mention{Origin: at, Query: text})
		case l.findInFile(unpacked(text), at, depth):
		case strings.Contains(text, "{{") && strings.Contains(text, "query"):
			l.w.Mentions = append(l.w.Mentions, Mention{Origin: at, Template: text})
		}
		return true
	})
}

// findInFile reports whether a text may be a file with queries, and finds them whether or not it parses.
func (l *loader) findInFile(text []byte, at Origin, depth int) bool {
	if depth >= maxEmbedding || !bytes.Contains(text, []byte(":")) || !holdsQuery.Match(text) || !utf8.Valid(text) {
		return false
	}
	documents, err := document.Parse(at.File, text)
	for _, doc := range documents {
		l.findMentions(doc, at, depth+1)
	}
	if err != nil { // It may be a template.
		for line := range strings.Lines(string(text)) {
			l.w.Mentions = append(l.w.Mentions, Mention{Origin: at, Query: line})
		}
	}
	return true
}

// maxUnpacked is far more than fits in a Kubernetes object.
const maxUnpacked = 64 << 20

// unpacked is the file that a text holds: gzipped and in base64, as large dashboards are kept, or plain.
func unpacked(text string) []byte {
	if strings.HasPrefix(text, "H4sI") {
		if plain, err := textfile.ReadAll(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)), maxUnpacked); err == nil {
			return plain
		}
	}
	return []byte(text)
}

// accountsFor reports whether an object is a query that is planned, or is about logs or traces.
// The panels of a row have data sources of their own.
func (l *loader) accountsFor(o document.Object) bool {
	var b board
	kinds := b.sourceType(o.Get("datasource")) + b.sourceType(o.Get("datasourceUid")) +
		o.Get("apiVersion").Scalar() + o.Get("kind").Scalar() + o.Get("group").Scalar()
	expr := o.Get("expr")
	return l.accounted[expr.Scalar()] || l.accounted[atItsPlace(expr)] || selectsOtherData.MatchString(kinds) && !o.Has("panels")
}

// atItsPlace tells a query of logs from one with the same text that Prometheus gets.
func atItsPlace(expr document.Value) string { return fmt.Sprint(expr.Place(), expr.Scalar()) }
