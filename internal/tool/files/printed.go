package files

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxPrinted is how many bytes of output are remembered: about a context window's worth.
const maxPrinted = 2 << 20

// printed is the latest output of an agent's searches and commands. It is kept
// as it came, and taken apart only for an edit that would otherwise be refused.
type printed struct {
	outputs []string
	size    int
}

func (p *printed) add(output string) {
	if output == "" {
		return
	}
	p.outputs = append(p.outputs, output)
	p.size += len(output)
	for p.size > maxPrinted {
		p.size -= len(p.outputs[0])
		p.outputs[0] = ""
		p.outputs = p.outputs[1:]
	}
}

// strike removes from lines, which are texts by number, those that were printed.
func (p *printed) strike(lines map[int]string) {
	if len(lines) == 0 {
		return
	}
	found := map[string]bool{}
	for _, line := range lines {
		found[bare(plain(line))] = false
	}
	var windows []string // rg shows only a part of a long line
	for _, output := range p.outputs {
		for row := range strings.Lines(output) {
			for line := range readings(bare(row)) {
				if _, wanted := found[line]; wanted {
					found[line] = true
				}
				window := strings.TrimSuffix(strings.TrimPrefix(line, "[…]"), "[…]")
				if window != line && len(window) >= minWindow {
					windows = append(windows, window)
				}
			}
		}
	}
	maps.DeleteFunc(lines, func(_ int, line string) bool {
		line = bare(plain(line))
		inLine := func(window string) bool { return strings.Contains(line, window) }
		return found[line] || slices.ContainsFunc(windows, inLine)
	})
}

// strikeNumbered removes from lines those that were printed after their own number, as by cat -n or grep -n.
func (p *printed) strikeNumbered(lines map[int]string) {
	for _, output := range p.outputs {
		for row := range strings.Lines(output) {
			if len(lines) == 0 {
				return
			}
			row = bare(row)
			for shown := range readings(row) {
				label := strings.TrimRight(row[:len(row)-len(shown)], ":-\t ")
				n, _ := strconv.Atoi(label[len(strings.TrimRight(label, "0123456789")):])
				line, wanted := lines[n]
				if wanted && bare(plain(line)) == shown {
					delete(lines, n)
				}
			}
		}
	}
}

func bare(line string) string { return strings.TrimRight(line, " \t\r\n") }

// minWindow is the least of a long line that tells it from others.
const minWindow = 80

// readings yields what a row of output may show of a file: the row itself, or
// what follows a diff's sign, a file's name, or a line number.
func readings(row string) iter.Seq[string] {
	const maxLabel = 300
	return func(yield func(string) bool) {
		starts := []int{0, strings.IndexByte(row, ':') + 1}
		if row != "" && strings.IndexByte("+- ", row[0]) >= 0 {
			starts = append(starts, 1)
		}
		if strings.Trim(row, " 0123456789") == "" { // cat -n's empty line, without its tab
			starts = append(starts, len(row))
		}
		for i := 1; i < min(len(row), maxLabel); i++ {
			if '0' <= row[i-1] && row[i-1] <= '9' && strings.IndexByte(":-\t", row[i]) >= 0 {
				starts = append(starts, i+1)
				if strings.HasPrefix(row[i+1:], " ") {
					starts = append(starts, i+2)
				}
			}
		}
		for _, start := range starts {
			if !yield(row[start:]) {
				return
			}
		}
	}
}
