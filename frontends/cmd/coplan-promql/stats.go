package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/promql/measure"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/internal/human"
)

type statsFlags struct {
	input           inputFlags
	address, output string
	client          measure.Client
	headers         []string
	concurrency     int
}

func statsCommand(fs *flag.FlagSet) cli.Action {
	f := &statsFlags{client: measure.Client{Header: http.Header{}, Timeout: 30 * time.Second}}
	f.input.register(fs)
	fs.StringVar(&f.address, "prometheus", "", "`URL` of the server, with user:password@ if it wants them (required)")
	fs.StringVar(&f.output, "o", "", "write the facts to this `file`, not to standard output")
	fs.StringVar(&f.client.ConfigFile, "http-config", "",
		"`file` of TLS settings and credentials, as for promtool --http.config.file")
	fs.IntVar(&f.concurrency, "concurrency", 4, "most requests at a time")
	fs.Func("timeout", "`time` allowed for each request (default 30s)", positiveDuration(&f.client.Timeout))
	// A header is checked later, where a token in it is not echoed.
	fs.Func("header", "send this `header`, as 'Name: value'; may be repeated", repeated(&f.headers))
	return f.run
}

func (f *statsFlags) server() (*measure.Server, error) {
	for _, text := range f.headers {
		name, value, ok := strings.Cut(text, ":")
		if !ok {
			return nil, errors.New("--header must be like 'Name: value'")
		}
		f.client.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	switch {
	case f.address == "":
		return nil, errors.New("--prometheus URL is required")
	case f.concurrency < 1 || f.concurrency > 256:
		return nil, errors.New("--concurrency must be from 1 to 256")
	}
	return measure.NewServer(f.address, f.client)
}

func (f *statsFlags) run(ctx context.Context, env cli.Env, args []string) error {
	server, err := f.server()
	if err != nil {
		return cli.BadInput(err)
	}
	if err := cli.CheckOutputs([]string{f.client.ConfigFile}, f.output); err != nil {
		return err
	}
	w, err := f.input.load(ctx, args, f.output)
	if err != nil {
		return err
	}
	for _, note := range w.Skipped() {
		fmt.Fprintln(env.Stderr, human.Plain(note))
	}
	result, err := server.Workload(ctx, w, f.concurrency)
	if err != nil {
		return err
	}
	if len(result.Stats) == 0 && len(result.Failures) > 0 {
		return fmt.Errorf("nothing could be measured:\n%w", errors.Join(result.Failures...))
	}
	if err := save(env, f.output, func(out io.Writer) error { return workload.WriteStats(out, result.Stats) }); err != nil {
		return err
	}
	empty := 0
	for _, s := range result.Stats {
		if s.Series == 0 {
			empty++
		}
	}
	fmt.Fprintf(env.Stderr, "Measured %s, of which %d had no series.\n",
		human.Count(len(result.Stats), "selector", "selectors"), empty)
	if len(result.Failures) > 0 {
		return fmt.Errorf("these selectors are left out:\n%w", errors.Join(result.Failures...))
	}
	return nil
}
