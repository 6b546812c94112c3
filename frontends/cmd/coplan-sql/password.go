package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/cmd/cli"
)

var (
	// credentials finds what may hold a password: a URL, user:password@host, or a keyword.
	credentials = regexp.MustCompile(`(?i)://|:\S*@|(?:password|pwd)\s*=`)
	flagSyntax  = regexp.MustCompile(`^--?(\w[\w-]*)(=|$)`)
	assignment  = regexp.MustCompile(`^(?:--?set=)?\w+=`)
	settingName = regexp.MustCompile(`^[\w.]+$`)
)

// checkArguments refuses a connection string anywhere but after --postgres, since an error would quote it.
func checkArguments(args []string) error {
	for i, owner := range owners(args) {
		_, err := os.Stat(args[i])
		neverQuoted := owner == "postgres" || owner == "set" && assignment.MatchString(args[i])
		if err != nil && !neverQuoted && credentials.MatchString(args[i]) {
			return fmt.Errorf("argument %d looks like a URL or a connection string, which belongs right after COMMAND ... --postgres", i+1)
		}
	}
	return nil
}

// owners names, for each argument, the flag whose value it holds. A flag that lacks its value takes even --postgres for it.
func owners(args []string) []string {
	names, fs := make([]string, len(args)), new(flag.FlagSet)
	if i := slices.IndexFunc(commands, func(c cli.Command) bool { return slices.Index(args, c.Name) == 0 }); i >= 0 {
		commands[i].Setup(fs)
	}
	for i := 1; i < len(args) && args[i] != "--"; i++ {
		m := flagSyntax.FindStringSubmatch(args[i])
		if m == nil || fs.Lookup(m[1]) == nil {
			continue
		}
		if _, alone := fs.Lookup(m[1]).Value.(interface{ IsBoolFlag() bool }); !alone && m[2] == "" && i+1 < len(args) {
			i++
		}
		names[i] = m[1]
	}
	return names
}

// misread reports whether a password may have landed in a part that the server is sent, or that an error shows.
func misread(text string, config *pgx.ConnConfig) bool {
	parts := []string{config.Host, config.Database, config.User}
	for name, value := range config.RuntimeParams {
		if parts = append(parts, value); !settingName.MatchString(name) {
			return true
		}
	}
	// In a URL, an @ or a / of the password that is not escaped ends the password early.
	_, rest, _ := strings.Cut(text, "://")
	rest, _, _ = strings.Cut(rest, "?")
	at := strings.LastIndex(rest, "@")
	return slices.ContainsFunc(parts, credentials.MatchString) || strings.Contains(config.Host, "@") ||
		strings.Contains(rest[:max(at, 0)], ":") && strings.Contains(rest[:at], "/")
}
