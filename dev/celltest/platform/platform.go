// Package platform names what a test may need that Windows, or Wine, does not have.
//
//	platform.Need(t, platform.Symlinks)
//
// The test is skipped with the limit as its reason, so the report groups the
// skipped tests by limit. A fault of cell's on Windows is never a limit.
package platform

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

// Feature is something that every Unix has.
type Feature struct {
	onWindows bool   // only Wine lacks it
	limit     string // why a test cannot run without it
}

// Windows has these, but Wine does not.
var (
	Symlinks     = Feature{true, "Wine: it accepts a symbolic link and creates nothing"}
	Git          = Feature{true, "Wine: there is no git.exe"}
	Go           = Feature{true, "Wine: there is no go.exe"}
	BirthTimes   = Feature{true, "Wine: it gives a file's last change as its time of birth"}
	AtomicAppend = Feature{true, "Wine: two handles that append at once overwrite each other"}
	DeleteOpen   = Feature{true, "Wine: a deleted file keeps its name until its last handle is closed"}
	Bash         = Feature{true, "Wine: there is no real shell, only a stand-in with a few programs"}
)

// Windows itself lacks these.
var (
	Terminal  = Feature{false, "Windows: there is no Unix pseudo-terminal"}
	Signals   = Feature{false, "Windows: there are no signals"}
	FileModes = Feature{false, "Windows: files have no Unix modes"}
	FIFOs     = Feature{false, "Windows: there are no FIFOs"}
	AnyName   = Feature{false, `Windows: a file's name cannot hold a control character or any of <>:"\|?*`}
)

// Has reports whether this system has a feature.
func Has(f Feature) bool {
	return runtime.GOOS != "windows" || f.onWindows && !isWine()
}

// Need skips the test unless this system has all the features.
func Need(t testing.TB, features ...Feature) {
	t.Helper()
	for _, f := range features {
		if !Has(f) {
			t.Skip(f.limit)
		}
	}
}

// MakeFIFO makes a FIFO, or skips the test.
func MakeFIFO(t testing.TB, path string) {
	t.Helper()
	Need(t, FIFOs)
	if err := mkfifo(path); err != nil {
		t.Fatal(err)
	}
}

// NeedFor skips the test unless this system has what the shell lines call for.
func NeedFor(t testing.TB, lines string) {
	t.Helper()
	for _, sign := range []struct {
		text    string
		feature Feature
	}{
		{"git ", Git}, {"ln -s", Symlinks}, {"mkfifo ", FIFOs}, {"chmod 4755", FileModes},
		{" -delete", Bash}, {"dd of=", Bash},
	} {
		if strings.Contains(lines, sign.text) {
			Need(t, sign.feature)
		}
	}
}

// Symlink is [os.Symlink], or skips the test.
func Symlink(t testing.TB, target, path string) error {
	t.Helper()
	Need(t, Symlinks)
	return os.Symlink(target, path)
}
