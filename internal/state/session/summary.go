package session

import (
	"bufio"
	"bytes"
	"cmp"
	"os"
	"slices"
	"strings"
	"time"
)

// Summary is what a list shows of a session.
type Summary struct {
	ID     string
	Used   time.Time
	Title  string // empty unless the person gave one
	First  string // the user's first message
	Branch string // the git branch at that message, if it is known
}

// Name returns the title, or else the first message.
func (s Summary) Name() string { return cmp.Or(s.Title, s.First) }

// Summaries describes the sessions whose ids start with prefix, least recently
// used first. It reads only the start of each transcript.
func (s Store) Summaries(prefix string) []Summary {
	var all []Summary
	lines := bufio.NewReaderSize(nil, 16<<10) // most often enough for a system message and the next
	for _, id := range s.IDs(prefix) {
		summary := Summary{ID: id, Used: s.Used(id)}
		summary.Title, _ = s.Title(id) // the first message stands in for one that cannot be read
		summary.readStart(s.transcriptPath(id), lines)
		all = append(all, summary)
	}
	slices.SortStableFunc(all, func(a, b Summary) int { return a.Used.Compare(b.Used) })
	return all
}

// Used returns when a session last gained a message, or else was made.
func (s Store) Used(id string) time.Time {
	for _, path := range []string{s.transcriptPath(id), s.Folder(id)} {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// readStart fills in what a transcript says up to its first typed message.
func (s *Summary) readStart(path string, lines *bufio.Reader) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	lines.Reset(file)
	for err == nil {
		var data []byte
		data, err = lines.ReadBytes('\n')
		messages, _, damage := decode(bytes.TrimSpace(data))
		switch {
		case damage != nil || len(messages) == 0:
		case messages[0].Typed():
			s.First = messages[0].Words()
			return
		case messages[0].Setup != nil:
			s.Branch, _, _ = strings.Cut(messages[0].Setup.Branch, ", ") // "main, in the middle of a merge"
		}
	}
}
