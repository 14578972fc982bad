// Package explain picks the lines of a failed command's output that say why it
// failed. It knows no one tool, only what most of them do: they name an error or
// a place in a file, indent the details below it, and end with a verdict.
package explain

import (
	"slices"
	"strings"
	"unicode"

	"cell/internal/sys/text"
)

// Line is one line of the output.
type Line struct {
	Text  string
	Cause bool // it names an error, and is not just there to help with one
}

const (
	mostOfLine   = 400 // bytes that are looked at
	firstCauses  = 3   // that are explained, besides the last
	mostDetails  = 5   // lines below a cause
	placeAhead   = 6   // how far below a cause its place may be
	placeBehind  = 16  // and how far above, as in a traceback
	withoutCause = 5   // last lines, where nothing else stands out
)

// Failure returns at most so many lines of output, in their order, and how many
// it left out. Blank lines count as neither.
func Failure(output string, most int) (lines []Line, left int) {
	var all []line
	for s := range strings.Lines(output) {
		s = strings.TrimRight(s, " \t\r\n")
		if s != "" {
			all = append(all, line{s, classify(text.Head(s, mostOfLine))})
		}
	}
	p := picker{lines: all, room: most}
	p.pick()
	slices.Sort(p.picked)
	for _, i := range p.picked {
		lines = append(lines, Line{all[i].text, all[i].role == cause})
	}
	return lines, len(all) - len(lines)
}

type line struct {
	text string
	role role
}

func (l line) indent() int { return len(l.text) - len(strings.TrimLeft(l.text, " \t")) }

// picker fills its room with the most telling lines first.
type picker struct {
	lines  []line
	room   int
	picked []int
}

func (p *picker) add(indexes ...int) {
	for _, i := range indexes {
		if i >= 0 && len(p.picked) < p.room && !slices.Contains(p.picked, i) {
			p.picked = append(p.picked, i)
		}
	}
}

func (p *picker) addLast(n int) {
	for i := range min(n, len(p.lines)) {
		p.add(len(p.lines) - 1 - i)
	}
}

func (p *picker) pick() {
	if len(p.lines) <= p.room {
		p.addLast(p.room)
		return
	}
	causes, verdicts := p.distinct(cause), p.distinct(verdict)
	if len(causes) == 0 {
		causes = verdicts
	}
	if len(causes) == 0 {
		p.addLast(withoutCause)
		return
	}
	// The first errors are often the cause of the rest, and the last is what ended the run.
	main := slices.Concat(causes[:min(len(causes), firstCauses)], causes[len(causes)-1:])
	p.add(main...)
	last := p.lines[len(p.lines)-1]
	if last.role != harmless && strings.ContainsFunc(last.text, unicode.IsLetter) {
		p.addLast(1)
	}
	for _, i := range main {
		p.add(p.verdictNear(i), p.place(i))
		p.add(p.details(i)...)
	}
	p.add(causes...)
	p.add(verdicts...)
}

// distinct returns the lines that have a role, without repeats.
func (p *picker) distinct(r role) (indexes []int) {
	seen := map[string]bool{}
	for i, l := range p.lines {
		if l.role == r && !seen[l.text] {
			seen[l.text] = true
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// verdictNear returns the verdict next to a cause, which names the test that failed, or -1.
func (p *picker) verdictNear(at int) int {
	for _, i := range []int{at - 1, at + 1} {
		if i >= 0 && i < len(p.lines) && p.lines[i].role == verdict {
			return i
		}
	}
	return -1
}

// place returns the nearest line that puts a cause in the project's own code, or -1.
func (p *picker) place(at int) int {
	for i := at; i <= min(at+placeAhead, len(p.lines)-1); i++ {
		if ownPlace(p.lines[i].text) {
			return i
		}
	}
	for i := at - 1; i >= max(at-placeBehind, 0); i-- {
		if ownPlace(p.lines[i].text) {
			return i
		}
	}
	return -1
}

// details returns the lines below a cause that belong to it.
func (p *picker) details(at int) (indexes []int) {
	for i := at + 1; i < len(p.lines) && len(indexes) < mostDetails; i++ {
		l := p.lines[i]
		belongs := l.role == detail || l.role == ordinary && l.indent() > p.lines[at].indent()
		if !belongs {
			break
		}
		if strings.Trim(l.text, " \t|") != "" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
