package workload

import (
	"cmp"
	"maps"
)

// ruleGroups reads the groups of a rule file. Keys that only matter to other
// rulers, such as Thanos's or Mimir's, are accepted and have no effect.
func (l *loader) ruleGroups(groups value, at *Origin) {
	for _, item := range groups.list() {
		group := item.object().only("name", "interval", "query_offset", "limit", "labels", "rules",
			"partial_response_strategy", "source_tenants", "evaluation_delay", "align_evaluation_time_on_interval",
			"concurrency", "type", "tenant", "params", "headers", "eval_offset", "eval_delay", "eval_alignment")
		at.Group = group.get("name").required().text()
		common := Query{
			Origin:      *at,
			Schedule:    Schedule{Every: cmp.Or(group.get("interval").duration(), l.EvaluationInterval), Clock: l.clock(*at)},
			Accuracy:    l.Accuracy,
			Labels:      textMap(group.get("labels")),
			QueryOffset: cmp.Or(group.get("query_offset").duration(), group.get("evaluation_delay").duration()),
			Limit:       int(group.get("limit").number()),
		}
		if common.Schedule.Clock == "" && common.QueryOffset != 0 {
			// Aligned groups see the same data only if they lag alike.
			common.Schedule.Clock = "offset " + common.QueryOffset.String()
		}
		for i, rule := range group.get("rules").list() {
			common.Origin.Position = i
			l.rule(rule.object(), common)
		}
		at.GroupIndex++
	}
}

func (l *loader) rule(rule object, q Query) {
	rule.only("record", "alert", "expr", "for", "keep_firing_for", "labels", "annotations", "debug", "update_entries_limit")
	record, alert := rule.get("record").text(), rule.get("alert").text()
	if (record == "") == (alert == "") {
		rule.failf(`a rule needs either "record" or "alert"`)
	}
	if q.Name, q.Kind = record, Recording; alert != "" {
		q.Name, q.Kind = alert, Alerting
	}
	q.Labels = maps.Clone(q.Labels)
	maps.Copy(q.Labels, textMap(rule.get("labels")))
	q.For, q.KeepFiringFor = rule.get("for").duration(), rule.get("keep_firing_for").duration()
	l.add(&q, rule.get("expr"), rule.get("expr").text())
}

func textMap(v value) map[string]string {
	o, texts := v.object(), map[string]string{}
	for _, key := range o.keys() {
		texts[key] = o.get(key).text()
	}
	return texts
}
