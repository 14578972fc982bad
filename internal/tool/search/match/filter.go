package match

// A probe finds a literal by its two rarest bytes.
type probe struct {
	literal []byte // in lower case, if fold is set
	fold    bool   // ignore the case of ASCII letters
	rare    byte
	offset  int // of rare in literal
	second  int // the offset of the next rarest
}

// find returns where the literal next starts, or len(text).
func (p *probe) find(text []byte, from int) int {
	var mask byte
	if p.fold {
		mask = 0x20 // lets both cases through, and a few strangers that starts stops
	}
	for last := len(text) - len(p.literal); from <= last; from++ {
		i := indexPair(text[from+p.offset:last+p.offset+1], text[from+p.second:], p.rare, p.literal[p.second]|mask, mask)
		if i < 0 {
			break
		}
		from += i
		if p.starts(text[from:]) {
			return from
		}
	}
	return len(text)
}

func (p *probe) starts(text []byte) bool {
	for i, want := range p.literal {
		if b := text[i]; b != want && (!p.fold || lower(b) != want) {
			return false
		}
	}
	return true
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b | 0x20
	}
	return b
}

// A filter skips the lines in which no probe finds its literal.
type filter struct {
	probes []probe
	found  []int // each probe's last answer, so that it reads a text once
}

func newFilter(probes []probe) filter {
	return filter{probes, make([]int, len(probes))}
}

// reset readies the filter for another text.
func (f *filter) reset() {
	for i := range f.found {
		f.found[i] = -1
	}
}

// next returns the next stretch of whole lines that may hold a match.
func (f *filter) next(text []byte, from int) (start, end int) {
	if len(f.probes) == 0 {
		return from, len(text)
	}
	first := len(text)
	for i := range f.probes {
		if f.found[i] < from {
			f.found[i] = f.probes[i].find(text, from)
		}
		first = min(first, f.found[i])
	}
	if first == len(text) {
		return first, first
	}
	line := lineAt(text, first)
	return line.Start, line.End + 1
}
