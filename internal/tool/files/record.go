package files

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"strings"
	"sync"
)

// lineRange is the lines first to last, counted from 1. It may be empty.
type lineRange struct{ first, last int }

func (r lineRange) String() string {
	if r.first == r.last {
		return fmt.Sprintf("line %d", r.first)
	}
	return fmt.Sprintf("lines %d-%d", r.first, r.last)
}

// shownLine is one line as an agent saw it.
type shownLine struct {
	hash uint64 // of the whole line in UTF-8, without its ending
	cut  bool   // only its start was shown
}

// seen is what an agent knows of one file.
type seen struct {
	charset charset
	lines   map[int]shownLine
	// texts has the hashes without their places, so that a search still counts
	// as read after a formatter has moved its lines.
	texts map[uint64]bool
	// pages are the reads that are not yet in the maps, which take six times the
	// memory. Most files that are read are never edited.
	pages []shownPage
}

// shownPage is a run of consecutive lines, from first on.
type shownPage struct {
	first int
	lines []shownLine
}

// indexed brings the maps up to date.
func (s *seen) indexed() *seen {
	if s.lines == nil {
		s.lines, s.texts = map[int]shownLine{}, map[uint64]bool{}
	}
	for _, page := range s.pages {
		for i, line := range page.lines {
			s.add(page.first+i, line)
		}
	}
	s.pages = nil
	return s
}

// record is an agent's record of reads. The zero value is empty.
type record struct {
	mu    sync.Mutex
	seed  maphash.Seed
	once  sync.Once
	files map[string]*seen
}

func (r *record) hashSeed() maphash.Seed {
	r.once.Do(func() { r.seed = maphash.MakeSeed() })
	return r.seed
}

func (r *record) forget(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.files, path)
}

func (r *record) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files = nil
}

// charset returns the one that a file was last read in, if it was read.
func (r *record) charset(path string) (c charset, read bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.files[path]; s != nil {
		return s.charset, true
	}
	return charset{}, false
}

// file returns a file's entry, which another charset starts afresh. The caller
// holds the lock.
func (r *record) file(path string, c charset) *seen {
	if s := r.files[path]; s != nil && s.charset.name == c.name {
		return s
	}
	if r.files == nil {
		r.files = map[string]*seen{}
	}
	r.files[path] = &seen{charset: c}
	return r.files[path]
}

// shown records that the agent saw consecutive lines, from first on.
func (r *record) shown(path string, c charset, first int, lines []shownLine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.file(path, c)
	s.pages = append(s.pages, shownPage{first, lines})
}

func (s *seen) add(n int, line shownLine) {
	if old, ok := s.lines[n]; !ok || old.cut || old.hash != line.hash {
		s.lines[n] = line
	}
	s.texts[line.hash] = true
}

// wrote records that the agent's change turned the lines old into the lines now
// of doc, and moved those below.
func (r *record) wrote(path string, doc *document, old, now lineRange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.file(path, doc.charset).indexed()
	before, cut := maps.Clone(s.lines), false
	clear(s.lines)
	for n, line := range before {
		switch {
		case n < old.first:
			s.lines[n] = line
		case n > old.last:
			s.lines[n+now.last-old.last] = line
		case line.cut:
			cut = true
		}
	}
	for n, text := range numbered(doc.decoded, now) {
		s.add(n, shownLine{maphash.String(r.hashSeed(), text), cut && len(text) > maxLine})
	}
}

// check refuses a revision that touches lines which the agent has not seen as
// they are now.
func (r *record) check(path string, doc *document, rev revision) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := cmp.Or(r.files[path], &seen{}).indexed()
	moved := sync.OnceValue(func() bool { return s.outdated(doc, r.hashSeed()) })
	var unknown lineRange
	var changed bool
	for n, text := range numbered(doc.decoded, rev.touched) {
		hash := maphash.String(r.hashSeed(), text)
		line, ok := s.lines[n]
		switch {
		case ok && line.hash == hash:
			if line.cut && rev.blind {
				return fmt.Errorf("line %d was shown cut, so it cannot be changed by number; edit inside it with search, "+
					"or read it alone (offset=%d limit=1) to see more", n, n-1)
			}
		case rev.searched && s.texts[hash] && moved():
		default:
			if unknown.first == 0 {
				unknown.first = n
			}
			unknown.last, changed = n, changed || ok
		}
	}
	if unknown.first == 0 {
		return nil
	}
	why := "you have not read %v; read first"
	if changed {
		why = "%v changed since you read the file; read it again"
	}
	return fmt.Errorf(why+" (offset=%d limit=%d), then repeat the edit", unknown, unknown.first-1,
		unknown.last-unknown.first+1)
}

// outdated reports whether someone else has changed or moved a line that was seen.
func (s *seen) outdated(doc *document, seed maphash.Seed) bool {
	same := 0
	for n, text := range numbered(doc.decoded, lineRange{1, strings.Count(doc.decoded, "\n") + 1}) {
		if line, ok := s.lines[n]; ok && line.hash == maphash.String(seed, text) {
			same++
		}
	}
	return same < len(s.lines)
}
