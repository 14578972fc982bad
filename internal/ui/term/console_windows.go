package term

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/windows"
)

// EnableEscapes turns on the console's virtual terminal.
func EnableEscapes(out *os.File) (restore func()) {
	handle := windows.Handle(out.Fd())
	var mode uint32
	if windows.GetConsoleMode(handle, &mode) != nil {
		return func() {}
	}
	_ = windows.SetConsoleMode(handle, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	return func() { _ = windows.SetConsoleMode(handle, mode) }
}

// The console keeps keys as they were pressed.
func lineWaiting(*os.File) bool { return false }

// A resize arrives among the input, which causes a draw by itself.
func (*console) resizes() (resized <-chan os.Signal, stop func()) { return nil, func() {} }

func suspend() error { return nil }

func editorCommand(ctx context.Context, editor, file string) *exec.Cmd {
	return userCommand(ctx, cmp.Or(strings.TrimSpace(editor), "notepad"), file)
}

// userCommand splits a setting, which may be "code --wait".
func userCommand(ctx context.Context, setting string, args ...string) *exec.Cmd {
	words, _ := windows.DecomposeCommandLine(setting)
	if len(words) == 0 {
		words = []string{setting}
	}
	return exec.CommandContext(ctx, words[0], append(words[1:], args...)...)
}
