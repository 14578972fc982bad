package store

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"cell/dev/celltest/platform"
)

func logPath(root string) string { return filepath.Join(root, "logs", "cell.log") }

func TestLogFormat(t *testing.T) {
	t.Parallel()
	root, before := t.TempDir(), time.Now().Truncate(time.Second)
	var mirror strings.Builder
	log := OpenLog(root, 1000, &mirror)
	log.Infof("llm", "round=%d", 1)
	log.Warnf("core", "%s", "two\nlines \x1b[2J界")
	log.Errorf("tool", "%s", strings.Repeat("x", maxEntry+5))
	log.Debugf("probe", "last")
	log.Close()

	got := read(t, logPath(root))
	want := "INFO  [llm  ] round=1\n" + `WARN  [core ] two\nlines \x1b[2J界` + "\n" +
		"ERROR [tool ] " + strings.Repeat("x", maxEntry) + "… (5 more bytes)\nDEBUG [probe] last\n"
	if regexp.MustCompile(`(?m)^\[[-0-9]{10} [:0-9]{8}\] `).ReplaceAllString(got, "") != want || mirror.String() != got {
		t.Fatalf("got %q, mirrored as %q", got, mirror.String())
	}
	if at, err := time.Parse(time.DateTime, got[1:20]); err != nil || at.Before(before) || at.After(time.Now()) {
		t.Errorf("%s is not now in UTC: %v", got[1:20], err)
	}
}

func TestLogIsTrimmedAtStart(t *testing.T) {
	t.Parallel()
	lines := func(from, to int) string {
		var text strings.Builder
		for n := from; n < to; n++ {
			fmt.Fprintf(&text, "%099d\n", n)
		}
		return text.String()
	}
	for _, c := range []struct{ has, limit, keeps int }{
		{0, 1000, 0}, {1000, 1000, 1000}, {1001, 1000, 1000}, {5000, 1000, 1000}, {5, 1, 1}, {5, 0, 5},
	} {
		root := t.TempDir()
		write(t, logPath(root), lines(0, c.has))
		OpenLog(root, c.limit, nil).Close()
		got := read(t, logPath(root))
		if got != lines(c.has-c.keeps, c.has) {
			t.Errorf("%+v: kept %d bytes", c, len(got))
		}
	}
}

func TestTrimKeepsOtherWritersLines(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.AtomicAppend)
	root := t.TempDir()
	write(t, logPath(root), strings.Repeat("old\n", 500))
	var wg sync.WaitGroup
	for writer := range 8 {
		wg.Go(func() {
			log := OpenLog(root, 400, nil)
			defer log.Close()
			for n := range 50 {
				log.Infof("core", "%d-%d", writer, n)
			}
		})
	}
	wg.Wait()
	got := regexp.MustCompile(`(?m)^\[.{19}\] INFO  \[core \] \d-\d+$`).FindAllString(read(t, logPath(root)), -1)
	if len(got) != 400 {
		t.Errorf("%d of 400 lines are whole", len(got))
	}
}

func TestLogWithNoFileStillMirrors(t *testing.T) {
	t.Parallel()
	root := filepath.Join(t.TempDir(), "file")
	write(t, root, "not a folder")
	var mirror strings.Builder
	for _, log := range []*Log{nil, OpenLog(root, 10, &mirror)} {
		log.Infof("core", "hello")
		log.Close()
	}
	if !strings.HasSuffix(mirror.String(), "hello\n") {
		t.Errorf("mirrored %q", mirror.String())
	}
}
