package managed

import (
	"io"
	"log/slog"
	"os"
)

// maxLog bounds a daemon's log. The folder is usually in memory, and a daemon may reconnect for weeks.
const maxLog = 1 << 20

// boundedLog starts its file afresh when that is full. The file is open for appending.
type boundedLog struct{ *os.File }

func (l boundedLog) Write(line []byte) (int, error) {
	if info, err := l.Stat(); err == nil && info.Size()+int64(len(line)) > maxLog && l.Truncate(0) == nil {
		_, _ = io.WriteString(l.File, "(the log was full, and starts again here)\n")
	}
	return l.File.Write(line)
}

func newLog(file *os.File, verbose bool) *slog.Logger {
	level := slog.LevelInfo
	if verbose {
		level = slog.LevelDebug
	}
	return slog.New(slog.NewTextHandler(boundedLog{file}, &slog.HandlerOptions{Level: level}))
}

func (f Folder) openLog(name string) (*os.File, error) {
	return os.OpenFile(f.path(name, ".log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
}
