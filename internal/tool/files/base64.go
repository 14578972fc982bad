package files

import "fmt"

const (
	// minBase64 is the shortest run that is shown as its size. Keys and tokens are shorter.
	minBase64 = 1000
	// base64Mark starts what stands for such a run.
	base64Mark = "[base64, "
	// minWrapped is the shortest row of base64 that is wrapped with \n inside a JSON string.
	minWrapped = 60
)

// base64Run follows the base64 at the end of a line that is being scanned.
type base64Run struct {
	start, size         int // start is in the scanner's head
	upper, lower, digit bool
	escape              bool // the last byte was a backslash
}

// extend adds a byte to the run, if it belongs there.
func (r *base64Run) extend(b byte) bool {
	switch {
	case 'A' <= b && b <= 'Z':
		r.upper = true
	case 'a' <= b && b <= 'z':
		r.lower = true
	case '0' <= b && b <= '9':
		r.digit = true
	case b == '+', b == '/', b == '=', b == '\\' && r.size >= minWrapped:
	default:
		return false
	}
	r.size++
	r.escape = b == '\\'
	return true
}

// abridge adds a piece of the line to head, up to keep bytes, with long runs of base64 as their size.
func (s *scanner) abridge(piece []byte, keep int) {
	for _, b := range piece {
		if s.run.size == 0 && len(s.head) >= keep {
			return
		}
		if s.run.size == 0 {
			s.run.start = len(s.head)
		}
		if !s.run.extend(b) {
			s.endRun()
		}
		if len(s.head) < keep {
			s.head = append(s.head, b)
		}
	}
}

func (s *scanner) endRun() {
	r := s.run
	s.run = base64Run{}
	if r.size < minBase64 || !r.upper || !r.lower || !r.digit {
		return
	}
	rest := ""
	if r.escape { // it belongs to what follows
		r.size, rest = r.size-1, `\`
	}
	s.head = fmt.Appendf(s.head[:r.start], "%s%d bytes]%s", base64Mark, r.size, rest)
	s.abridged = true
}
