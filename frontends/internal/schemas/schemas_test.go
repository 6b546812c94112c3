// These tests are of the library's schemas. They are in this module to keep the validator out of the library's go.mod.
package schemas_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/oracle"
)

const root = "../../.."

// validator returns a function that holds JSON to the schema of a memo or a plan.
func validator(t *testing.T, name string) func([]byte) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(root, "schemas", name+".schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	return func(data []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
}

// files returns the examples and test files that have a format, by path.
func files(t *testing.T, format string) map[string][]byte {
	t.Helper()
	found := map[string][]byte{}
	for _, pattern := range []string{"examples/*/*.json", "testdata/*.json", "testdata/*/*.json", "memo/testdata/*.json"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern)) // the patterns are well formed
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if bytes.Contains(data, []byte(format)) {
				found[path] = data
			}
		}
	}
	if len(found) == 0 {
		t.Fatalf("no file has the format %s", format)
	}
	return found
}

func TestMemosAndTheirPlansAreValid(t *testing.T) {
	validMemo, validPlan := validator(t, "memo"), validator(t, "plan")
	memos := files(t, memo.Format)
	for _, c := range oracle.Cases(t, 1, 60) {
		data, err := json.Marshal(c.Memo)
		if err != nil {
			t.Fatal(err)
		}
		memos[fmt.Sprint("seed ", c.Seed)] = data
	}
	for name, data := range memos {
		m, err := memo.Read(bytes.NewReader(data))
		if err := errors.Join(err, validMemo(data)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		s, err := coplan.Select(t.Context(), m, coplan.Options{})
		if errors.Is(err, coplan.ErrInfeasible) {
			continue
		}
		written, unwritten := json.Marshal(s)
		if err := errors.Join(err, unwritten, validPlan(written)); err != nil {
			t.Errorf("the plan of %s: %v", name, err)
		}
	}
}

func TestStoredPlansAreValid(t *testing.T) {
	validPlan := validator(t, "plan")
	for path, data := range files(t, "coplan-plan/1") {
		if err := validPlan(data); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if validPlan(bytes.Replace(data, []byte(`"optimal"`), []byte(`"best"`), 1)) == nil {
			t.Errorf("%s is valid with an unknown status", path)
		}
	}
}

func TestTheSchemaRefusesWhatTheReaderDoes(t *testing.T) {
	validMemo := validator(t, "memo")
	sample := string(files(t, memo.Format)[filepath.Join(root, "memo/testdata/constraints.json")])
	for _, edit := range [][2]string{
		{"memo/1", "memo/2"},
		{`"sum"`, `"total"`},
		{`"cpu_op": 1`, `"cpu_op": -1`},
		{`"cpu_op": 1`, `"cpu_op": 1e76`},
		{`"cpu_op": 1`, `"cpu_ops": 1`},
		{`"cpu_op": 1`, `"cpu_op": null`},
		{`"prices"`, `"cost_model": 4, "prices"`},
		{`"prices"`, `"horizon_s": 0, "prices"`},
		{`"id": "q"`, `"id": ""`},
		{`"bound": 0.08`, `"bound": 1`},
		{`"cpu_ops": 60`, `"resources": {"cores": 1}`},
		{`"every_ms": 1000`, ``},
		{`"every_ms": 1000`, `"every_ms": 0.5`},
		{`"every_ms": 1000`, `"every_ms": 1000, "times": 1`},
		{`"every_ms": 1000`, `"every_ms": 1000, "step_ms": 10`},
		{`"at_least": -1, "at_most": 2, `, ``},
		{`"coarse": 1.5, "exact-tail": -2`, ``},
	} {
		text := strings.Replace(sample, edit[0], edit[1], 1)
		if _, err := memo.Read(strings.NewReader(text)); err == nil || validMemo([]byte(text)) == nil {
			t.Errorf("%s for %s: the reader says %v, and the schema %v", edit[1], edit[0], err, validMemo([]byte(text)))
		}
	}
}
