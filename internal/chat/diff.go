package chat

import (
	"bytes"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	// maxWhole is the most bytes that are compared in one piece. That takes some fifty times their size in memory.
	maxWhole = 1 << 20
	// maxContext is the most bytes of context on each side of a change in a larger file.
	maxContext = 8 << 10
	cutMark    = "[…]"
)

// Diff returns the change as the hunks of a unified diff, with no file header.
// In a large file only the stretches that differ are compared, and very long
// lines around them are cut and marked.
func (c *Change) Diff() string {
	if len(c.Old)+len(c.New) <= maxWhole {
		return hunks(string(c.Old), string(c.New), 0, 0)
	}
	var diff strings.Builder
	before, after := c.Old, c.New
	oldLines, newLines := 0, 0 // in what is done
	for {
		same := commonPrefix(before, after)
		if same == len(before) && same == len(after) {
			return diff.String()
		}
		oldEnd, newEnd := stretch(before[same:], after[same:])
		oldEnd, newEnd = same+oldEnd, same+newEnd
		start, head := contextBefore(before[:same])
		tail := contextAfter(before[oldEnd:])
		skipped := newlines(before[:start])
		diff.WriteString(hunks(head+string(before[same:oldEnd])+tail, head+string(after[same:newEnd])+tail,
			oldLines+skipped, newLines+skipped))
		oldLines += newlines(before[:oldEnd])
		newLines += newlines(after[:newEnd])
		before, after = before[oldEnd:], after[newEnd:]
	}
}

// hunks compares two texts that come after so many lines of their files.
func hunks(before, after string, oldLines, newLines int) string {
	// It fails only on edits that overlap, and lineEdits makes none.
	unified, _ := udiff.ToUnifiedDiff("", "", before, lineEdits(before, after), udiff.DefaultContextLines)
	for _, hunk := range unified.Hunks {
		hunk.FromLine += oldLines
		hunk.ToLine += newLines
	}
	diff := unified.String()
	if at := strings.Index(diff, "@@"); at >= 0 {
		diff = diff[at:]
	}
	return strings.ToValidUTF8(diff, "\uFFFD")
}

// stretch returns how much of two texts, which differ at their start, must be
// compared. What follows is the same in both: to the end, or for so long that the
// context of this change cannot meet that of the next.
func stretch(before, after []byte) (oldSize, newSize int) {
	const anchorSize = 4 * maxContext
	same := commonSuffix(before, after)
	before, after = before[:len(before)-same], after[:len(after)-same]
	for at := 256; at <= maxWhole && at+anchorSize <= len(before); at *= 2 {
		found := bytes.Index(after[:min(len(after), at+maxWhole)], before[at:at+anchorSize])
		if found >= 0 {
			same = commonSuffix(before[:at], after[:found])
			return at - same, found - same
		}
	}
	return len(before), len(after)
}

// contextBefore returns the last lines of text, and where they start.
func contextBefore(text []byte) (start int, context string) {
	floor := max(len(text)-maxContext, 0)
	start = len(text)
	for range udiff.DefaultContextLines + 1 {
		start = floor + bytes.LastIndexByte(text[floor:start], '\n')
		if start < floor && floor == 0 {
			return 0, string(text)
		} else if start < floor {
			return floor, cutMark + string(text[floor:])
		}
	}
	return start + 1, string(text[start+1:])
}

// contextAfter returns the first lines of text.
func contextAfter(text []byte) string {
	near, end := text[:min(len(text), maxContext)], 0
	for range udiff.DefaultContextLines + 1 {
		i := bytes.IndexByte(near[end:], '\n')
		if i < 0 && len(near) == len(text) {
			return string(text)
		} else if i < 0 {
			return string(near) + cutMark + "\n"
		}
		end += i + 1
	}
	return string(near[:end])
}

func newlines(text []byte) int { return bytes.Count(text, []byte("\n")) }

func commonPrefix(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) (n int) {
	const block = 4 << 10
	for n+block <= min(len(a), len(b)) && bytes.Equal(a[len(a)-n-block:len(a)-n], b[len(b)-n-block:len(b)-n]) {
		n += block
	}
	for n < min(len(a), len(b)) && a[len(a)-n-1] == b[len(b)-n-1] {
		n++
	}
	return n
}
