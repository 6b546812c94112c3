package recording

import (
	"strings"
	"testing"
)

var templateUses = map[string]string{
	`{{ $labels.job }} {{ .Labels.job }} {{ $externalLabels.zone }} $value`: "",
	`{{ with $labels.job }}{{ . }}{{ end }}`:                                "",
	`{{ $labels }}`:                                                         "name",
	`{{ $l := .Labels }}{{ $l.job }}`:                                       "name",
	`{{ $.Labels.__name__ }}`:                                               "name",
	`{{ if gt $value 1.0 }}high{{ end }}`:                                   "digits",
	`{{ with $labels.job }}{{ else }}{{ .Value }}{{ end }}`:                 "digits",
	`{{ printf "%v" . }}`:                                                   "name digits",
	`{{ if }}`:                                                              "name digits",
	`{{ range query "up{job='a'}" }}{{ .Value }}{{ end }}`:                  `up{job="a"}`,
	`{{ printf "rate(x{a='%s',b='c'}[%dm])" $labels.a 5 | query }}`:         `x{b="c"}`,
	`{{ query (printf "{job=%q}" $labels.job) }}`:                           "{}",
	`{{ printf "%s_total" $labels.job | query }}`:                           "{}",
	`{{ $labels.expr | query }}`:                                            "{}",
	`{{ "up" | toUpper | query }}`:                                          "{}",
}

func TestWhatATemplateReads(t *testing.T) {
	for text, want := range templateUses {
		var use templateUse
		use.read(text)
		var got []string
		if use.around.name == nameSeen {
			got = append(got, "name")
		}
		if use.around.fragile {
			got = append(got, "digits")
		}
		for _, selector := range use.queries {
			got = append(got, selector.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reads %q, want %q", text, got, want)
		}
	}
}

// Whatever a template says, its queries have no stand-in left in them.
func FuzzTemplate(f *testing.F) {
	for text := range templateUses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var use templateUse
		use.read(text)
		for _, selector := range use.queries {
			if len(selector.Known()) != len(selector) {
				t.Errorf("got %s", selector)
			}
		}
	})
}
