package files

import "strings"

// twin is a line as a search gave it and as the file has it.
type twin struct{ given, actual string }

// reach is how many lines of the search are compared with a line of content.
const reach = 50

// reindent gives content the indentation of old, the lines of the file that
// search matched loosely.
func reindent(content, search, old string) string {
	var twins []twin
	actual := strings.Split(old, "\n")
	for i, given := range strings.Split(search, "\n") {
		if strings.TrimSpace(given) != "" {
			twins = append(twins, twin{given, actual[i]})
		}
	}
	convert := converter(twins)
	lines, next := strings.Split(content, "\n"), 0
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		j := closest(twins, min(next, len(twins)-1), line)
		t := twins[j]
		next = max(next, j+1)
		if line == t.given {
			lines[i] = t.actual
			continue
		}
		indent, given, base := indentOf(line), indentOf(t.given), indentOf(t.actual)
		if deeper, ok := strings.CutPrefix(indent, given); ok {
			base += convert(deeper)
		} else if shallower, ok := strings.CutPrefix(given, indent); ok {
			base = strings.TrimSuffix(base, convert(shallower))
		} else {
			continue // it follows neither, so it is as the model meant it
		}
		lines[i] = base + line[len(indent):]
	}
	return strings.Join(lines, "\n")
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// closest picks the twin that best tells how to indent a line: the same line,
// else the nearest in depth, and among equals the nearest to the one expected.
func closest(twins []twin, expected int, line string) int {
	cost := func(j int) int {
		away := max(j-expected, expected-j)
		if twins[j].given == line && j >= expected {
			return away
		}
		depth := len(indentOf(line)) - len(indentOf(twins[j].given))
		return (max(depth, -depth)+1)*2*reach + away
	}
	best := expected
	for j := max(expected-reach, 0); j < min(expected+reach, len(twins)); j++ {
		if cost(j) < cost(best) {
			best = j
		}
	}
	return best
}

// converter returns a function that turns the search's tabs into the file's
// spaces, or its spaces into the file's tabs.
func converter(twins []twin) func(indent string) string {
	spaces := func(many, tabs string) string {
		if tabs != "" && len(many) >= 2*len(tabs) && len(many)%len(tabs) == 0 {
			return many[:len(many)/len(tabs)]
		}
		return "    "
	}
	for _, t := range twins {
		given, actual := indentOf(t.given), indentOf(t.actual)
		switch {
		case strings.HasPrefix(actual, "\t") && !strings.HasPrefix(given, "\t"):
			return strings.NewReplacer(spaces(given, actual), "\t").Replace
		case strings.HasPrefix(actual, " ") && strings.HasPrefix(given, "\t"):
			return strings.NewReplacer("\t", spaces(actual, given)).Replace
		}
	}
	return func(indent string) string { return indent }
}
