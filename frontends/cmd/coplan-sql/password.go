package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

var (
	// credentials finds what may hold a password: a URL, user:password@host, or a keyword.
	credentials = regexp.MustCompile(`(?i)://|:\S*@|(?:password|pwd)\s*=`)
	settingName = regexp.MustCompile(`^[\w.]+$`)
	// takesAnyText matches the flags whose values are never quoted in an error.
	takesAnyText = regexp.MustCompile(`^--?(?:postgres=|set=\w+=)`)
)

// checkArguments refuses a connection string anywhere but after --postgres, where an error would quote it.
func checkArguments(args []string) error {
	for i, arg := range args {
		_, err := os.Stat(arg)
		flagged := takesAnyText.MatchString(arg) || i > 0 && !strings.Contains(args[i-1], "=") && takesAnyText.MatchString(args[i-1]+"="+arg)
		valid := flagged && i > 0 && !slices.Contains(args[:i], "--")
		if err != nil && !valid && credentials.MatchString(arg) {
			return fmt.Errorf("argument %d looks like a URL or a connection string, which belongs right after COMMAND ... --postgres", i+1)
		}
	}
	return nil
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
