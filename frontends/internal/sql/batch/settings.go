package batch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/suggest"
	"github.com/coplan/coplan/memo"
)

// DefaultFailureProbability is for a target that gives only its error.
const DefaultFailureProbability = 0.01

var settingKeys = []string{"name", "every", "times", "per-second", "latency", "max-error", "failure-probability", "join-order"}

func applySettings(q *space.Query, s *syntax.Statement) error {
	var seen []string
	for _, setting := range s.Settings {
		if !slices.Contains(settingKeys, setting.Key) {
			return s.File.Errorf(setting.Offset, "unknown setting %q%s; the settings are %s",
				setting.Key, suggest.Hint(setting.Key, settingKeys), strings.Join(settingKeys, ", "))
		}
		err := apply(q, setting.Key, setting.Value)
		if slices.Contains(seen, setting.Key) {
			err = errors.New("it is given twice")
		}
		if err != nil {
			hint := ""
			if slices.ContainsFunc(settingKeys, func(key string) bool { return strings.Contains(setting.Value, " "+key) }) {
				hint = `; put ";" between settings`
			}
			return s.File.Errorf(setting.Offset, "%s: %v%s", setting.Key, err, hint)
		}
		seen = append(seen, setting.Key)
	}
	return nil
}

func apply(q *space.Query, key, value string) (err error) {
	if key == "max-error" || key == "failure-probability" {
		q.Accuracy = cmp.Or(q.Accuracy, &memo.Accuracy{})
	}
	if value == "" {
		return errors.New("it needs a value")
	}
	switch key {
	case "name":
		q.ID = value
	case "every", "times", "per-second":
		if q.Schedule != (memo.Schedule{}) {
			return errors.New("the query has a schedule already")
		}
		q.Schedule, err = schedule(key, value)
	case "latency":
		q.MaxLatency, err = ParseDuration(value)
	case "max-error":
		q.Accuracy.MaxError, err = ParseShare(value)
	case "failure-probability":
		q.Accuracy.FailureProbability, err = ParseShare(value)
	case "join-order":
		err = pin(q, value)
	}
	return err
}

func schedule(key, value string) (memo.Schedule, error) {
	if key == "every" {
		every, err := ParseDuration(value)
		return memo.Every(every), err
	}
	n, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil || !(n > 0 && n < 1e12):
		return memo.Schedule{}, fmt.Errorf("%q is not a positive number", value)
	case key == "times":
		return memo.Times(n), nil
	}
	return memo.PerSecond(n), nil
}

var aliasWord = regexp.MustCompile(`"[^"]+"|[^\s,]+`)

func pin(q *space.Query, value string) error {
	q.JoinAsWritten = strings.EqualFold(strings.ReplaceAll(value, "-", " "), "as written")
	q.JoinAsPlanned = strings.EqualFold(strings.ReplaceAll(value, "-", " "), "as planned")
	if q.JoinAsWritten || q.JoinAsPlanned {
		return nil
	}
	for _, alias := range aliasWord.FindAllString(value, -1) {
		if !strings.HasPrefix(alias, `"`) {
			alias = strings.ToLower(alias)
		}
		if alias = strings.Trim(alias, `"`); slices.Contains(q.JoinOrder, alias) {
			return fmt.Errorf("%s is listed twice", alias)
		}
		q.JoinOrder = append(q.JoinOrder, alias)
	}
	if len(q.JoinOrder) < 2 {
		return errors.New(`give two aliases or more, "as written" or "as planned"`)
	}
	return nil
}

var inDays = regexp.MustCompile(`^(\d{1,4})d$`)

// ParseDuration reads a duration of a millisecond or more, such as 500ms, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(inDays.ReplaceAllString(text, "${1}h"))
	if inDays.MatchString(text) {
		d *= 24
	}
	if err != nil || d < time.Millisecond {
		return 0, fmt.Errorf("%q is not a duration of 1ms or more, such as 500ms, 5m or 1d", text)
	}
	return d, nil
}

// ParseShare reads a number from 0 to below 1, or a percentage.
func ParseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if percent {
		share /= 100
	}
	if err != nil || !(share >= 0 && share < 1) {
		return 0, fmt.Errorf("%q is not a share from 0 to below 1, such as 0.05 or 5%%", text)
	}
	return share, nil
}
