package rulefile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// asYAML respells the strings of JSON whose escapes YAML lacks, such as surrogate
// pairs. Spaces after a string keep all that follows in its place.
func asYAML(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		var value string
		if !strings.Contains(quoted, `\`) || json.Unmarshal([]byte(quoted), &value) != nil {
			return quoted
		}
		respelt := strconv.Quote(value)
		return respelt + spaces(max(0, utf8.RuneCountInString(quoted)-utf8.RuneCountInString(respelt)))
	})
}

// groupList is the groups of one document or object.
type groupList struct {
	node *yaml.Node
	// common has what holds of all the groups.
	common Group
	// foreign is set for an object of another kind, whose groups need not be of rules.
	foreign bool
}

const sharedByAnchor = "it is shared through a YAML anchor"

// groupLists finds the groups of a document. Only those of a PrometheusRule, or
// of a plain file's first document, may be edited.
func groupLists(object *yaml.Node, firstDocument bool) (lists []groupList) {
	kind, version := text(object, "kind"), text(object, "apiVersion")
	if _, items := field(object, "items"); items != nil && strings.HasSuffix(kind, "List") {
		for _, item := range resolve(items).Content {
			lists = append(lists, groupLists(item, false)...)
		}
		return lists
	}
	holder := object
	if _, spec := field(object, "spec"); spec != nil {
		holder = spec
	}
	_, groups := field(holder, "groups")
	readsLogs := strings.HasPrefix(version, "loki.grafana.com/")
	if groups == nil || resolve(groups).Kind != yaml.SequenceNode || readsLogs {
		return nil
	}
	list := groupList{node: groups}
	switch other := otherKey(holder, "groups"); {
	case kind == "PrometheusRule" && (version == "" || strings.HasPrefix(version, "monitoring.coreos.com/")):
		_, metadata := field(object, "metadata")
		list.common = Group{Operator: true, Namespace: text(metadata, "namespace")}
		if _, labels := field(metadata, "labels"); labels != nil {
			_ = labels.Decode(&list.common.ObjectLabels) // Kubernetes refuses labels that are not text.
		}
	case kind != "" || version != "" || holder != object:
		list.foreign = true
		list.common.Frozen = "its document is neither a plain rule file nor prometheus-operator's PrometheusRule"
	case !firstDocument:
		list.common = Group{Unloaded: true, Frozen: "Prometheus loads only the first document of a plain rule file"}
	case other != "":
		list.foreign = true
		list.common.Frozen = fmt.Sprintf("its document has the key %q, which Prometheus's rule files lack", other)
	}
	if shared(object) || shared(holder) || shared(groups) {
		list.common.Frozen = sharedByAnchor
	}
	list.common.ForeignKey = foreignKey(resolve(groups))
	return []groupList{list}
}

// foreignKey is a setting of some group or rule that Prometheus lacks, or "".
func foreignKey(groups *yaml.Node) (key string) {
	for _, group := range groups.Content {
		key = cmp.Or(key, otherKey(group, "name", "interval", "query_offset", "limit", "labels", "rules", "<<"))
		if _, rules := field(group, "rules"); rules != nil {
			for _, rule := range rules.Content {
				key = cmp.Or(key, otherKey(rule, "record", "alert", "expr", "for", "keep_firing_for", "labels", "annotations", "<<"))
			}
		}
	}
	return key
}

// field finds a key written in the mapping itself, not one merged into it.
func field(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping == nil || resolve(mapping).Kind != yaml.MappingNode {
		return nil, nil
	}
	for pair := range slices.Chunk(resolve(mapping).Content, 2) {
		if pair[0].Value == name {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}

// text is the scalar at a key, or "".
func text(mapping *yaml.Node, name string) string {
	if _, value := field(mapping, name); value != nil {
		return resolve(value).Value
	}
	return ""
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func shared(n *yaml.Node) bool { return n.Kind == yaml.AliasNode || n.Anchor != "" }

// otherKey is the first key of a mapping that is not one of these, or "".
func otherKey(mapping *yaml.Node, known ...string) string {
	for pair := range slices.Chunk(resolve(mapping).Content, 2) {
		if !slices.Contains(known, pair[0].Value) {
			return pair[0].Value
		}
	}
	return ""
}

func holdsAnchor(n *yaml.Node) bool { return shared(n) || slices.ContainsFunc(n.Content, holdsAnchor) }
