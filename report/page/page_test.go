package page_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report/page"
	"github.com/coplan/coplan/tests/testenv"
)

const hostile = `</script></title><img src=x onerror="document.title='broken'"><!-- ${1} {{.}} &amp; ` + "\u2028`'\\"

// pairs is a page of 300 queries, each two of which share a result.
func pairs(t *testing.T) []byte {
	b := memo.NewBuilder(memo.Prices{CPUOp: 1e-12})
	for i := range 150 {
		label, id := fmt.Sprint("result ", i), fmt.Sprint(i)
		if i == 149 {
			label, id = hostile, hostile
		}
		raw := b.Group("raw" + id).Add(memo.Candidate{ID: "read" + id, Usage: memo.Usage{CPUOps: 1e6 * float64(i+1)}})
		shared := b.Group("shared" + id).Label(label).Add(memo.Candidate{ID: "keep" + id, Label: label, Keep: memo.KeepEvaluation, Inputs: []memo.Input{raw.Input()}})
		top := b.Group("top" + id).Add(memo.Candidate{ID: "finish" + id, Inputs: []memo.Input{shared.Input()}, Usage: memo.Usage{CPUOps: 1}})
		b.Query("a"+id, memo.Every(time.Second), top.Input()).Label(label)
		b.Query("b"+id, memo.Every(time.Second), shared.Input())
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	s, err := coplan.Select(t.Context(), m, coplan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := page.Write(&out, m, s, page.Options{Title: hostile, Dollars: true, Notes: []string{hostile}}); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// harness uses the page as a person would, and writes down what it sees.
const harness = `<!doctype html><iframe src="/page" width="1300" height="800"></iframe><pre></pre><script>
onload = () => {
  const d = frames[0].document, all = (s) => [...d.querySelectorAll(s)], texts = (s) => all(s).map((e) => e.textContent);
  const seen = { Title: d.querySelector("h1").textContent, Total: texts("#total")[0], Note: texts("#notes li")[0],
    Display: frames[0].getComputedStyle(d.body).display, Nodes: all(".node").length, Edges: all("path").length };
  all(".row")[0].click();
  Object.assign(seen, { Focused: texts(".node .code"), Detail: texts("#detail .code")[0] });
  d.getElementById("focus").click();
  Object.assign(seen, { Lit: all(".node.lit").length, LitEdges: all("path.lit").length, Unfocused: all(".node").length });
  all(".shared .node")[0].click();
  seen.Users = texts('.row[aria-pressed="true"] b');
  d.getElementById("search").value = "RESULT 77";
  d.getElementById("search").dispatchEvent(new Event("input"));
  seen.Found = texts(".row:not([hidden]) b");
  seen.Injected = all("img").length + frames[0].performance.getEntriesByType("resource").length;
  document.querySelector("pre").textContent = encodeURIComponent(JSON.stringify(seen));
};
</script>`

type seen struct {
	Title, Total, Note, Display, Detail              string
	Nodes, Edges, Lit, LitEdges, Unfocused, Injected int
	Focused, Users, Found                            []string
}

func TestInABrowser(t *testing.T) {
	browser, document := testenv.Program(t, "chromium"), pairs(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if r.URL.Path == "/page" {
			fmt.Fprintf(w, "%s", document)
		} else {
			fmt.Fprint(w, harness)
		}
	}))
	defer server.Close()
	profile, err := os.MkdirTemp("", "chromium")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(profile) //nolint:errcheck // the browser's helpers may still be writing
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-dev-shm-usage", "--user-data-dir=" + profile, "--dump-dom", server.URL,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, browser, args...)
	command.WaitDelay = 10 * time.Second
	dom, err := command.Output()
	report := regexp.MustCompile(`<pre>([^<]+)</pre>`).FindSubmatch(dom)
	if report == nil {
		t.Fatalf("the page did not run: %v\n%s", err, dom)
	}
	text, err := url.PathUnescape(string(report[1]))
	var got seen
	if err != nil || json.Unmarshal([]byte(text), &got) != nil {
		t.Fatalf("bad report: %s", report[1])
	}
	want := seen{
		Title: hostile, Note: hostile, Detail: hostile, Display: "flex", Total: "$29,762 a month50% less than each query alone",
		Nodes: 450, Edges: 450, Unfocused: 450, Lit: 3, LitEdges: 2,
		Focused: []string{"top" + hostile, hostile, "raw" + hostile}, Users: []string{"a" + hostile, "b" + hostile}, Found: []string{"a77"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	document := pairs(t)
	for tag, want := range map[string]int{"<img": 0, "<!--": 0, "</script": 2, "</title": 1} {
		if got := bytes.Count(document, []byte(tag)); got != want {
			t.Errorf("%s is there %d times, want %d", tag, got, want)
		}
	}
}
