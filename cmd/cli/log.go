package cli

import (
	"flag"
	"log/slog"
	"strconv"
	"strings"

	"github.com/golang/glog"
)

// setVerbose takes -v, which may stand alone or take glog's level, as -v=2.
func (s *Search) setVerbose(text string) error {
	level, err := strconv.Atoi(strings.NewReplacer("true", "1", "false", "0").Replace(text))
	if err != nil {
		return err
	}
	s.verbose = level > 0
	// Left alone, glog would write files.
	return flag.Set("logtostderr", "true")
}

// logger is nil unless -v was given.
func (s *Search) logger() *slog.Logger {
	if !s.verbose {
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
