package files

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"sync"

	"cell/internal/sys/workspace"
)

// lineRange is the lines first to last, counted from 1. It may be empty.
type lineRange struct{ first, last int }

func (r lineRange) String() string {
	if r.first == r.last {
		return fmt.Sprintf("line %d", r.first)
	}
	return fmt.Sprintf("lines %d-%d", r.first, r.last)
}

func (r lineRange) size() int { return r.last - r.first + 1 }

func (r lineRange) holds(line int) bool { return r.first <= line && line <= r.last }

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

	reply int // the one that made the moves
	moves moves
}

// shownPage is a run of consecutive lines, from first on.
type shownPage struct {
	first int
	lines []shownLine
	toEnd bool // the file has no more
	reply int  // the one that asked for it
}

// indexed brings the maps and the moves up to date, for the reply that is being run.
func (s *seen) indexed(reply int) *seen {
	if s.lines == nil {
		s.lines, s.texts = map[int]shownLine{}, map[uint64]bool{}
	}
	if s.reply != reply || s.moves.reread == nil {
		s.reply, s.moves = reply, moves{reread: map[int]bool{}}
	}
	for _, page := range s.pages {
		for i, line := range page.lines {
			old, ok := s.lines[page.first+i]
			if ok && old.hash != line.hash && page.reply == reply {
				s.moves.reread[page.first+i] = true
			}
			s.add(page.first+i, line)
		}
		if page.toEnd {
			maps.DeleteFunc(s.lines, func(n int, _ shownLine) bool { return n >= page.first+len(page.lines) })
		}
	}
	s.pages = nil
	return s
}

// record is an agent's record of reads. The zero value is empty.
type record struct {
	mu      sync.Mutex
	seed    maphash.Seed
	once    sync.Once
	files   map[string]*seen // by folded path
	printed printed
	reply   int // counts the model's replies
}

func (r *record) hashSeed() maphash.Seed {
	r.once.Do(func() { r.seed = maphash.MakeSeed() })
	return r.seed
}

func (r *record) forget(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.files, workspace.Fold(path))
}

func (r *record) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files, r.printed = nil, printed{}
}

func (r *record) nextReply() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reply++
}

func (r *record) addPrinted(output string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.printed.add(output)
}

// known returns what the agent knows of a file, which may be nothing. The caller holds the lock.
func (r *record) known(path string) *seen {
	return cmp.Or(r.files[workspace.Fold(path)], &seen{}).indexed(r.reply)
}

// charset returns the one that a file was last read in, if it was read.
func (r *record) charset(path string) (c charset, read bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.files[workspace.Fold(path)]; s != nil {
		return s.charset, true
	}
	return charset{}, false
}

// file returns a file's entry, which another charset starts afresh. The caller
// holds the lock.
func (r *record) file(path string, c charset) *seen {
	if s := r.files[workspace.Fold(path)]; s != nil && s.charset.name == c.name {
		return s
	}
	if r.files == nil {
		r.files = map[string]*seen{}
	}
	r.files[workspace.Fold(path)] = &seen{charset: c}
	return r.files[workspace.Fold(path)]
}

// shown records that the agent was shown a page.
func (r *record) shown(path string, c charset, page shownPage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.file(path, c)
	page.reply = r.reply
	s.pages = append(s.pages, page)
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
	r.changed(path, doc, []shift{{old, now}})
}

// changed is wrote for a change in several places, in ascending order.
func (r *record) changed(path string, doc *document, change []shift) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.file(path, doc.charset).indexed(r.reply)
	before, cut := s.lines, false
	s.lines = make(map[int]shownLine, len(before))
	for n, line := range before {
		if now, kept := follow(change, n); kept {
			s.lines[now] = line
		} else {
			cut = cut || line.cut
		}
	}
	lines := cursor{text: doc.decoded}
	var moved []shift
	for _, part := range change {
		for n, text := range lines.numbered(part.now) {
			s.add(n, shownLine{maphash.String(r.hashSeed(), text), cut && len(text) >= minBase64})
		}
		part = part.trimmed(before, s.lines)
		if part.old.size() != part.now.size() || part.old.size() > 1 { // else every line keeps its number
			moved = append(moved, part)
		}
	}
	s.moves.changes = append(s.moves.changes, moved)
}

// wroteAll records that the agent has spelled out all of a file, and so knows its numbers.
func (r *record) wroteAll(path string, doc *document) {
	r.forget(path)
	var lines []shownLine
	for _, text := range numbered(doc.decoded, wholeFile()) {
		lines = append(lines, shownLine{hash: maphash.String(r.hashSeed(), text)})
	}
	r.shown(path, doc.charset, shownPage{first: 1, lines: lines, toEnd: true})
}
