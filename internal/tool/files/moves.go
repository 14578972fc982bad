package files

import (
	"fmt"
	"math"
	"slices"
)

// shift says that a change turned the lines old into the lines now. Either may be empty.
type shift struct{ old, now lineRange }

// trimmed leaves out the lines at both ends that are the same before and after.
func (s shift) trimmed(before, after map[int]shownLine) shift {
	same := func(old, now int) bool {
		line, ok := before[old]
		return ok && s.old.size() > 0 && s.now.size() > 0 && line.hash == after[now].hash
	}
	for same(s.old.first, s.now.first) {
		s.old.first++
		s.now.first++
	}
	for same(s.old.last, s.now.last) {
		s.old.last--
		s.now.last--
	}
	return s
}

// follow returns where a line is after a change, given as its ascending shifts.
// It reports false for a line that the change replaced.
func follow(change []shift, line int) (int, bool) {
	above, _ := slices.BinarySearchFunc(change, line, func(s shift, line int) int {
		if s.old.first <= line {
			return -1
		}
		return 1
	})
	if above == 0 {
		return line, true
	}
	s := change[above-1]
	return line + s.now.last - s.old.last, line > s.old.last
}

// moves is what the calls of one reply have done to a file's line numbers. The
// model wrote all of those calls before it saw the result of any.
type moves struct {
	changes [][]shift
	// reread has the lines that a read has found to differ from what the model saw before.
	reread map[int]bool
}

// check refuses line numbers that no longer mean what they did when the reply was written.
func (m *moves) check(lines lineRange) error {
	now := lines
	for _, change := range m.changes {
		for _, s := range change {
			if s.old.first <= now.last && now.first <= s.old.last {
				return fmt.Errorf("an earlier call in this reply changed the text at %v, so the numbers are in doubt "+
					"and nothing was changed; repeat the edit with the numbers in its result, or with search", lines)
			}
		}
		now.first, _ = follow(change, now.first)
		now.last, _ = follow(change, now.last)
	}
	if now != lines {
		return fmt.Errorf("an earlier call in this reply moved %v to %v, so nothing was changed; "+
			"repeat the edit with from=%d to=%d. In one reply, edit from the bottom up", lines, now, now.first, now.last)
	}
	for n := range m.reread {
		if lines.holds(n) {
			return fmt.Errorf("%v changed before the read in this reply, so nothing was changed; "+
				"repeat the edit with the numbers that it shows", lines)
		}
	}
	return nil
}

// wholeFile is every line that a file may have.
func wholeFile() lineRange { return lineRange{1, math.MaxInt} }
