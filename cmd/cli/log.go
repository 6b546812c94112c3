package cli

import (
	"flag"
	"log/slog"
	"strconv"
	"strings"

	"github.com/golang/glog"
)

// verbosity is -v, which may stand alone or take glog's level, as -v=2.
type verbosity int

func verboseFlag(fs *flag.FlagSet) *verbosity {
	v := new(verbosity)
	fs.Var(v, "v", "log each gain of the search, and a table of its workers, to standard error")
	return v
}

func (v *verbosity) IsBoolFlag() bool { return true }

func (v *verbosity) String() string { return strconv.Itoa(int(*v)) }

func (v *verbosity) Set(text string) error {
	level, err := strconv.Atoi(strings.NewReplacer("true", "1", "false", "0").Replace(text))
	if err != nil {
		return err
	}
	*v = verbosity(level)
	// Left alone, glog would write files.
	return flag.Set("logtostderr", "true")
}

// logger is nil unless -v was given.
func (v *verbosity) logger() *slog.Logger {
	if *v < 1 {
		return nil
	}
	return slog.New(slog.NewTextHandler(glogWriter{}, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey || a.Key == slog.LevelKey { // glog has its own
				return slog.Attr{}
			}
			return a
		},
	}))
}

type glogWriter struct{}

func (glogWriter) Write(line []byte) (int, error) {
	const slogFrames = 5
	glog.InfoDepth(slogFrames, string(line))
	return len(line), nil
}
