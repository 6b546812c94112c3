package cli_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/coplan/coplan/cmd/cli"
)

func FuzzWriteJSON(f *testing.F) {
	f.Add([]byte(`{"a": [1, {}, [], [[ ]], {"b:,": null}], "c\"{": "\\", "<é>": -1e-9}`))
	f.Add([]byte(`""`))
	f.Fuzz(func(t *testing.T, value []byte) {
		var got, want bytes.Buffer
		if json.Indent(&want, bytes.TrimSpace(value), "", " ") != nil || !json.Valid(value) {
			return
		}
		err := cli.WriteJSON(&got, json.RawMessage(value))
		if err != nil || got.String() != want.String()+"\n" {
			t.Errorf("got %v and\n%s\nwant\n%s", err, &got, &want)
		}
	})
}
