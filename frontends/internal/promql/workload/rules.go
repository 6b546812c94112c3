package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/document"
)

// isPlainRuleFile tells a rule file from the many other documents that have
// "groups": Grafana's alerts, Kubernetes objects, lists of users.
func isPlainRuleFile(doc document.Object) bool {
	groups := doc.Get("groups")
	if !doc.Has("groups") || doc.Has("apiVersion") || doc.Has("kind") {
		return false
	}
	if !groups.IsList() {
		return len(doc.Keys()) == 1
	}
	isGrafanas := func(group document.Value) bool { return group.IsObject() && group.Object().Has("folder") }
	return !slices.ContainsFunc(groups.List(), isGrafanas) && (len(doc.Keys()) == 1 || holdsRules(groups))
}

func holdsRules(groups document.Value) bool {
	hasRules := func(group document.Value) bool { return group.IsObject() && group.Object().Has("rules") }
	return groups.IsList() && slices.ContainsFunc(groups.List(), hasRules)
}

// groupKeys are the settings of Prometheus, and then those of Thanos, Mimir and vmalert.
var groupKeys = strings.Fields(`name interval query_offset limit labels rules
	partial_response_strategy source_tenants destination_tenants evaluation_delay align_evaluation_time_on_interval
	concurrency type tenant params headers notifier_headers eval_offset eval_delay eval_alignment debug`)

// ruleGroups reads the groups of a rule file. Keys that only matter to other rulers have no effect.
func (l *loader) ruleGroups(groups document.Value, at *Origin) {
	l.file.Rules = true
	for _, item := range groups.List() {
		group := item.Object()
		for _, key := range group.Others(groupKeys...) {
			l.note("%s:%d: the setting %q is not known", at.File, group.Get(key).Line(), key)
		}
		l.enter(at, group.Get("name").Required().Text())
		common := Query{
			Origin:   *at,
			Schedule: Schedule{Every: cmp.Or(duration(group.Get("interval")), l.EvaluationInterval), Clock: l.clock(*at)},
			Accuracy: l.Accuracy,
			Labels:   textMap(group.Get("labels")),
		}
		group.Get("limit").Number() // It is only checked.
		offset := cmp.Or(duration(group.Get("query_offset")), duration(group.Get("evaluation_delay")))
		if common.Schedule.Clock == "" && offset != 0 {
			// Aligned groups see the same data only if they lag alike.
			common.Schedule.Clock = "offset " + offset.String()
		}
		for i, rule := range group.Get("rules").List() {
			common.Origin.Position = i
			l.rule(rule.Object(), common)
		}
		at.GroupIndex++
	}
}

func (l *loader) rule(rule document.Object, q Query) {
	rule.Only("record", "alert", "expr", "for", "keep_firing_for", "labels", "annotations", "debug", "update_entries_limit")
	record, alert := rule.Get("record").Text(), rule.Get("alert").Text()
	if (record == "") == (alert == "") {
		rule.Failf(`a rule needs either "record" or "alert"`)
	}
	q.Name, q.Kind = record, Recording
	if alert != "" {
		q.Name, q.Kind = alert, Alerting
	}
	q.Labels = maps.Clone(q.Labels)
	maps.Copy(q.Labels, textMap(rule.Get("labels")))
	_, _ = duration(rule.Get("for")), duration(rule.Get("keep_firing_for")) // They are only checked.
	l.add(&q, rule.Get("expr"), rule.Get("expr").Text())
}

func textMap(v document.Value) map[string]string {
	o, texts := v.Object(), map[string]string{}
	for _, key := range o.Keys() {
		texts[key] = o.Get(key).Text()
	}
	return texts
}
