package page

import (
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
)

func TestTheCurveCropsACliffAndKeepsTextAsText(t *testing.T) {
	const resource = "<script>"
	c := &coplan.Curve{Resource: resource}
	for k, cost := range []float64{1e9, 12, 11, 10} {
		amount := float64(k)
		s := &coplan.Selection{Cost: cost, LowerBound: cost, Resources: map[string]float64{resource: amount}}
		c.Points = append(c.Points, coplan.Point{Limit: &amount, Plan: s})
	}
	var page strings.Builder
	if err := WriteCurve(&page, &memo.Memo{Label: resource}, c); err != nil {
		t.Fatal(err)
	}
	html := page.String()
	if strings.Count(html, "<circle") != 3 || !strings.Contains(html, "off the scale") || strings.Contains(html, resource) {
		t.Errorf("got:\n%s", html)
	}
}
