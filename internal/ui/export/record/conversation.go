package record

import (
	"fmt"
	"path/filepath"
	"slices"

	"cell/internal/chat"
	"cell/internal/state/session"
)

// Conversation is what one agent was told and said, with each message once.
type Conversation struct {
	// Compacted has the messages that each compaction replaced, oldest first.
	// The summary of each begins the next, and that of the last begins Current.
	Compacted [][]*chat.Message
	Current   []*chat.Message
	// Problem says why its beginning is missing.
	Problem error
}

// Messages returns them all, in order.
func (c Conversation) Messages() []*chat.Message {
	return append(slices.Concat(c.Compacted...), c.Current...)
}

// withArchives follows a transcript back through its compactions. Each summary
// names the archive, in folder, that it stands for.
func withArchives(messages []*chat.Message, folder string) (c Conversation) {
	var later [][]*chat.Message // newest first
	seen := map[string]bool{}
	for {
		at := slices.IndexFunc(messages, func(m *chat.Message) bool { return m.Kind == chat.KindSummary })
		if at < 0 || messages[at].Ref == "" || seen[messages[at].Ref] {
			break
		}
		name := messages[at].Ref
		seen[name] = true
		archived, err := session.Read(filepath.Join(folder, filepath.Base(name)))
		if err != nil {
			c.Problem = fmt.Errorf("the work before a compaction cannot be read: %w", err)
			break
		}
		// What precedes a summary outlived the compaction, and so is in the archive too.
		later, messages = append(later, messages[at:]), archived
	}
	later = append(later, messages)
	c.Current, c.Compacted = later[0], later[1:]
	slices.Reverse(c.Compacted)
	return c
}
