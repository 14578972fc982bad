package term

import (
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cell/internal/app"
	"cell/internal/app/input"
	"cell/internal/ui/term/editor"
)

// showChips has the draft and the scrollback show long pastes as chips, except in a !command.
func showChips(chips *editor.Chips, v *view) {
	chips.Paint = func(label string) string { return v.paint(cyan, label) }
	chips.Whole = func(start string) bool { return typed(start).Kind() == input.ShellCommand }
	v.shorten = chips.Shorten
}

// paste puts text in the draft: dragged-in images as mentions, and a long text as a chip.
// What will be run as a command stays in plain sight.
func paste(draft *editor.Editor, text string) {
	before := draft.BeforeCaret()
	images := draggedImages(text)
	switch {
	case draft.Searching(), typed(before).Kind() == input.ShellCommand:
	case len(images) > 0 && isMessage(before):
		text = ""
		if strings.HasSuffix(before, "@") {
			draft.ReplaceBeforeCaret(1, "")
		} else if before != "" && strings.TrimRight(before, " \n") == before {
			text = " "
		}
		for _, path := range images {
			text += app.Mention(path) + " "
		}
	case isMessage(text):
		draft.Chips.Add(text)
	}
	draft.Insert(text)
}

// draggedImages returns the paths in a paste that is nothing but absolute paths of
// images, as terminals write them: escaped, in quotes, or as file URLs.
func draggedImages(text string) []string {
	const longest = 64 << 10
	if len(text) > longest {
		return nil
	}
	paths := shellWords(text)
	for i, path := range paths {
		address, err := url.Parse(path)
		if err == nil && address.Scheme == "file" && (address.Host == "" || address.Host == "localhost") {
			path = address.Path
			if filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" { // file:///C:/a.png
				path = path[1:]
			}
		}
		extension := strings.ToLower(filepath.Ext(path))
		if !filepath.IsAbs(path) || !slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, extension) {
			return nil
		}
		paths[i] = path
	}
	return paths
}

// shellWords splits at ASCII spaces only, since macOS leaves the narrow one in a screenshot's name bare.
func shellWords(s string) (words []string) {
	var word []rune
	var quote rune
	escaped := false
	for _, r := range s + " " {
		switch {
		case escaped:
			word, escaped = append(word, r), false
		case r == '\\' && quote != '\'' && runtime.GOOS != "windows":
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote != 0 || !strings.ContainsRune(" \t\r\n", r):
			word = append(word, r)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if len(word) > 0 { // a quote was left open
		return nil
	}
	return words
}
