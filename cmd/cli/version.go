package cli

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker in the archives of make dist.
var release string

func versionCommand(program string) Command {
	show := func(_ context.Context, env Env, _ []string) error {
		_, err := fmt.Fprintf(env.Stdout, "%s %s (%s %s/%s)\n",
			program, version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		return err
	}
	return Command{Name: "version", Summary: "Print the version.", Setup: func(*flag.FlagSet) Action { return show }}
}

// version is the release, the module's version or the commit: the first that is known.
func version() string {
	const unknown = "(devel)"
	if release != "" {
		return release
	}
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return unknown
	}
	if build.Main.Version != unknown && build.Main.Version != "" {
		return build.Main.Version
	}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			return setting.Value
		}
	}
	return unknown
}
