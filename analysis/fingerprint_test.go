package analysis

import (
	"fmt"
	"reflect"
	"regexp"
	"testing"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/memo"
)

// keys is "" for a memo that is not valid.
func keys(t *testing.T, m *memo.Memo) (all string) {
	t.Helper()
	checker, err := check.New(t.Context(), m, check.Options{})
	if err != nil {
		return ""
	}
	regions, err := findRegions(t.Context(), checker)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range regions.list {
		all += r.key(regions.deployed())
	}
	return all
}

// eachChange changes each value below v in turn, calls visit, and changes it back.
func eachChange(v reflect.Value, path string, visit func(path string)) {
	old := reflect.New(v.Type()).Elem()
	old.Set(v)
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			eachChange(v.Field(i), path+"."+v.Type().Field(i).Name, visit)
		}
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		for i := range v.Len() {
			eachChange(v.Index(i), fmt.Sprintf("%s[%d]", path, i), visit)
		}
		v.SetZero()
	case v.Kind() == reflect.Pointer && !v.IsNil():
		eachChange(v.Elem(), path, visit)
		v.SetZero()
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.Kind() == reflect.String:
		v.SetString(map[string]string{"disk": "memory", "evaluation": "none", "rank": "l1", "q3.out": "q2.out"}[v.String()])
	case v.CanInt():
		v.SetInt(v.Int() + 1)
	case v.CanFloat():
		v.SetFloat(v.Float()/2 + 0.125)
	}
	if !reflect.DeepEqual(v.Interface(), old.Interface()) {
		visit(path)
	}
	v.Set(old)
}

// A field that is added to the memo fails this until the fingerprint has it.
func TestTheFingerprintCoversAllThatMatters(t *testing.T) {
	m, err := memo.ReadFile("../testdata/every-key.json")
	if err != nil {
		t.Fatal(err)
	}
	m.Groups[2].Candidates[0].Usage.BuildCPUOps = 7
	m.Deployed = []string{"kll"}
	// The input that has From admits just those without it, and the fact that is needed holds.
	idle := regexp.MustCompile(`\.(Label|Meta|Request|Requests|From|Needs)$`)
	before, changes := keys(t, m), 0
	eachChange(reflect.ValueOf(m).Elem(), "", func(path string) {
		after := keys(t, m)
		if after == before && !idle.MatchString(path) {
			t.Errorf("a change of %s goes unnoticed", path)
		}
		if after != "" {
			changes++
		}
	})
	if changes < 100 || keys(t, m) != before {
		t.Errorf("%d valid changes, and then the key %s, want %s", changes, keys(t, m), before)
	}
	m.Groups[3].Candidates[0].Inputs[0].From = []string{}
	if after := keys(t, m); after == before || after == "" {
		t.Errorf("with no producer for an input, the key is %q", after)
	}
}
