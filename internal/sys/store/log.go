package store

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/gofrs/flock"
)

const (
	// maxEntry is the most of one message that is logged, in bytes.
	maxEntry = 4 << 10
	// logPatience is how long the log waits for its lock. Logging is never worth
	// a longer pause.
	logPatience = 200 * time.Millisecond
)

// Log is logs/cell.log, which many goroutines and processes write at once. Each
// entry is one appended line, written under a shared lock; a trim takes the
// same lock alone, and works in place so that the others' handles stay good.
//
// It reports no errors, since cell can work without it. A nil Log discards.
type Log struct {
	mu     sync.Mutex
	file   *os.File // nil if it could not be opened, or is closed
	lock   *flock.Flock
	mirror io.Writer
}

// OpenLog opens the log under the data root. It keeps the last maxLines lines,
// or all if that is zero. Every line also goes to mirror, unless that is nil.
func OpenLog(root string, maxLines int, mirror io.Writer) *Log {
	path := filepath.Join(root, "logs", "cell.log")
	l := &Log{lock: flock.New(path+".lock", flock.SetPermissions(FileMode)), mirror: mirror}
	if os.MkdirAll(filepath.Dir(path), DirMode) != nil {
		return l
	}
	if maxLines > 0 {
		l.trim(path, maxLines)
	}
	l.file, _ = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, FileMode)
	return l
}

// Debugf logs detail that helps to find a fault.
func (l *Log) Debugf(category, format string, args ...any) {
	l.logf("DEBUG", category, format, args...)
}

// Infof logs an ordinary event.
func (l *Log) Infof(category, format string, args ...any) { l.logf("INFO", category, format, args...) }

// Warnf logs a fault that cell worked around.
func (l *Log) Warnf(category, format string, args ...any) { l.logf("WARN", category, format, args...) }

// Errorf logs a failure.
func (l *Log) Errorf(category, format string, args ...any) {
	l.logf("ERROR", category, format, args...)
}

// Close closes the file. Later entries reach only the mirror.
func (l *Log) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}

func (l *Log) logf(level, category, format string, args ...any) {
	if l == nil {
		return
	}
	line := fmt.Appendf(nil, "[%s] %-5s [%-5s] %s\n",
		time.Now().UTC().Format(time.DateTime), level, category, oneLine(fmt.Sprintf(format, args...)))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		if free, _ := l.lock.TryRLock(); !free {
			waitForLock(l.lock.TryRLockContext) // if the lock stays busy, write anyway rather than drop the line
		}
		_, _ = l.file.Write(line)
		_ = l.lock.Unlock()
	}
	if l.mirror != nil {
		_, _ = l.mirror.Write(line)
	}
}

// waitForLock takes a lock with try, waiting at most logPatience, and reports whether
// it did.
func waitForLock(try func(context.Context, time.Duration) (bool, error)) bool {
	ctx, cancel := context.WithTimeout(context.Background(), logPatience)
	defer cancel()
	ok, _ := try(ctx, time.Millisecond)
	return ok
}

// oneLine escapes whatever could start a line or steer a terminal.
func oneLine(text string) string {
	var line strings.Builder
	for i, r := range text {
		switch {
		case line.Len() >= maxEntry:
			return fmt.Sprintf("%s… (%d more bytes)", line.String(), len(text)-i)
		case unicode.IsGraphic(r):
			line.WriteRune(r)
		default:
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return line.String()
}

func (l *Log) trim(path string, maxLines int) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if startOfLast(file, maxLines) == 0 || !waitForLock(l.lock.TryLockContext) {
		return
	}
	defer func() { _ = l.lock.Unlock() }()
	start := startOfLast(file, maxLines)
	if start > 0 {
		kept, err := io.Copy(io.NewOffsetWriter(file, 0), io.NewSectionReader(file, start, 1<<62))
		if err == nil {
			_ = file.Truncate(kept)
		}
	}
}

// startOfLast returns where the file's last n lines begin, reading only those.
func startOfLast(file *os.File, n int) int64 {
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	buffer := make([]byte, 32<<10)
	for end := info.Size() - 1; end > 0; { // the last byte starts no line
		start := max(0, end-int64(len(buffer)))
		block := buffer[:end-start]
		if _, err := file.ReadAt(block, start); err != nil {
			return 0
		}
		lines := bytes.Count(block, []byte{'\n'})
		if lines < n {
			n, end = n-lines, start
			continue
		}
		for range n {
			block = block[:bytes.LastIndexByte(block, '\n')]
		}
		return start + int64(len(block)) + 1
	}
	return 0
}
