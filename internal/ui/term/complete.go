package term

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cell/internal/app"
	"cell/internal/app/input"
	"cell/internal/ui/command"
)

// completion is the word before the caret, and what could take its place.
type completion struct {
	offer  // with no list if there is nothing to offer, or nothing yet
	kind   topicKind
	word   string // with no @ or quotes
	length int    // the bytes that it takes in the draft
	whole  bool   // it means something as it stands
	stale  bool   // a fresh offer is on its way
}

func (c completion) empty() bool { return c.List == nil || c.Len() == 0 }

// complete returns the completion of a draft that has before in front of its caret.
// Arguments are offered only if Tab has asked for them, at the draft asked.
func (c *catalog) complete(ctx context.Context, before, asked string) completion {
	partial, length := app.LastMention(before)
	word := lastWord(before)
	switch {
	case length > 0:
		found := c.completePath(ctx, partial)
		found.word, found.length = partial, length
		return found
	case typed(before).Kind() != input.Command:
	case word == before:
		found := c.filtered(ctx, topic{commandNames, c.app.Session().ID}, word[1:])
		found.word, found.length, found.whole = word, len(word), command.Knows(found.commands, word)
		return found
	case asked != "" && strings.HasPrefix(before, asked) && len(before)-len(word) <= len(asked):
		found := c.filtered(ctx, topic{arguments, asked}, word)
		found.word, found.length = word, len(word)
		return found
	}
	return completion{}
}

func lastWord(s string) string {
	return s[len(strings.TrimRightFunc(s, func(r rune) bool { return !unicode.IsSpace(r) })):]
}

func (c *catalog) filtered(ctx context.Context, t topic, query string) completion {
	s := c.get(ctx, t)
	if s.List != nil {
		s.Filter(query)
	}
	return completion{offer: s.offer, kind: t.kind, stale: !s.fresh}
}

// completePath searches the whole tree. It lists one folder instead for a path that is
// being spelt out, or that the search leaves out: one that is hidden, ignored or elsewhere.
func (c *catalog) completePath(ctx context.Context, partial string) completion {
	near := c.filtered(ctx, topic{folderEntries, partial}, "")
	_, name := filepath.Split(partial)
	near.whole = name == "" || slices.Contains(near.labels, partial) || slices.Contains(near.labels, partial+"/")
	if partial == "" {
		c.get(ctx, topic{allPaths, c.app.Session().ID}) // the next letter will need it
		return near
	}
	if filepath.IsAbs(partial) || name == "" && near.stale || strings.ContainsAny(partial[:1], "~.") && !near.empty() {
		return near
	}
	found := c.filtered(ctx, topic{allPaths, c.app.Session().ID}, partial)
	if !near.empty() && (found.empty() || near.whole && !found.offers(partial)) {
		near.stale = found.stale && !near.whole
		return near
	}
	found.whole, found.stale = near.whole || found.offers(partial), found.stale || near.stale
	return found
}

// offers reports whether a file or folder of just this name is among the labels.
func (c completion) offers(path string) bool {
	return !strings.HasSuffix(path, "/") && (slices.Contains(c.labels, path) || slices.Contains(c.labels, path+"/"))
}

// selected returns what the selected row puts in the draft.
func (c completion) selected() string {
	index, _ := c.Selected()
	label := c.labels[index]
	whole := label
	switch {
	case c.Paths:
		whole = app.Mention(label)
		if strings.HasSuffix(label, "/") {
			return strings.TrimSuffix(whole, `"`) // the rest of the path goes inside the quotes
		}
	case strings.ContainsFunc(label, unicode.IsSpace):
		whole = `"` + label + `"`
	}
	if strings.HasSuffix(whole, "/") {
		return whole
	}
	return whole + " "
}

// shared returns the start that the labels which extend the word agree on, and how many they are.
func (c completion) shared() (prefix string, n int) {
	for _, label := range c.labels {
		if !strings.HasPrefix(label, c.word) {
			continue
		}
		if n++; n == 1 {
			prefix = label
		}
		for !strings.HasPrefix(label, prefix) {
			_, size := utf8.DecodeLastRuneInString(prefix)
			prefix = prefix[:len(prefix)-size]
		}
	}
	return prefix, n
}
