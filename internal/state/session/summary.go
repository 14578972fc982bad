package session

import (
	"bufio"
	"bytes"
	"os"
	"slices"
	"time"
)

// Summary is what a list shows of a session.
type Summary struct {
	ID    string
	Used  time.Time
	First string // the user's first message
}

// Summaries describes the sessions whose ids start with prefix, least recently
// used first. It reads only the start of each transcript.
func (s Store) Summaries(prefix string) []Summary {
	var all []Summary
	for _, id := range s.IDs(prefix) {
		all = append(all, Summary{id, s.Used(id), firstMessage(s.transcriptPath(id))})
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

func firstMessage(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		data, err := lines.ReadBytes('\n')
		if messages, _, err := decode(bytes.TrimSpace(data)); err == nil && len(messages) > 0 && messages[0].Typed() {
			return messages[0].Words()
		}
		if err != nil {
			return ""
		}
	}
}
