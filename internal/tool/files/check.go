package files

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
)

// checkNumbers refuses an edit by number whose lines have moved since the reply was written.
func (r *record) checkNumbers(path string, lines lineRange) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.known(path).moves.check(lines)
}

// mostNumbered bounds the unread lines that an edit by number looks for in what was printed.
const mostNumbered = 2000

// check refuses ascending revisions that touch lines which the agent has not seen
// as they are now.
func (r *record) check(path string, doc *document, revs ...revision) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.known(path)
	moved := sync.OnceValue(func() bool { return s.outdated(doc, r.hashSeed()) })
	var unknown lineRange
	unknownTexts, unknownNumbers := map[int]string{}, map[int]string{}
	lines := cursor{text: doc.decoded}
	for _, rev := range revs {
		for n, text := range lines.numbered(rev.touched) {
			hash := maphash.String(r.hashSeed(), text)
			line, ok := s.lines[n]
			switch {
			case ok && line.hash == hash:
				if line.cut && rev.blind {
					return fmt.Errorf("line %d was shown cut, so it cannot be changed by number; "+
						"edit inside it with search, or read it alone (offset=%d limit=1) to see more", n, n-1)
				}
			case !rev.searched && len(unknownNumbers) < mostNumbered:
				unknownNumbers[n] = text
			case !rev.searched:
				unknown = lineRange{cmp.Or(unknown.first, n), n}
			case !s.texts[hash] || !moved():
				unknownTexts[n] = text
			}
		}
	}
	r.printed.strike(unknownTexts)
	r.printed.strikeNumbered(unknownNumbers)
	maps.Copy(unknownTexts, unknownNumbers)
	numbers := slices.Sorted(maps.Keys(unknownTexts))
	if len(numbers) > 0 {
		unknown = lineRange{numbers[0], max(unknown.last, numbers[len(numbers)-1])}
	}
	if unknown.first == 0 {
		return nil
	}
	why := "you have not read %v; read first"
	_, sawFirst := s.lines[unknown.first]
	_, sawLast := s.lines[unknown.last]
	if sawFirst || sawLast {
		why = "%v changed since you read the file; read it again"
	}
	return fmt.Errorf(why+" (offset=%d limit=%d), then repeat the edit", unknown, unknown.first-1, unknown.size())
}

// checkWhole refuses to replace a file unless the agent has seen all of it as it is now.
func (r *record) checkWhole(path string, doc *document) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.known(path)
	if len(s.moves.reread) > 0 || s.outdated(doc, r.hashSeed()) {
		return errors.New("it already exists, and has changed since you read it; read it again, then repeat the write")
	}
	for n := range countLines(doc.decoded) {
		line, ok := s.lines[n+1]
		if !ok {
			return fmt.Errorf("it already exists, and you have not read it all; read on (offset=%d), or use edit", n)
		}
		if line.cut {
			return fmt.Errorf("it already exists, and line %d was shown cut, so a write would lose text; use edit", n+1)
		}
	}
	return nil
}

// outdated reports whether someone else has changed or moved a line that was seen.
func (s *seen) outdated(doc *document, seed maphash.Seed) bool {
	same := 0
	for n, text := range numbered(doc.decoded, wholeFile()) {
		if line, ok := s.lines[n]; ok && line.hash == maphash.String(seed, text) {
			same++
		}
	}
	return same < len(s.lines)
}
