package app

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cell/internal/safety/untrusted"
	"cell/internal/sys/workspace"
)

const (
	maxMention     = 4096 // bytes
	maxTrailing    = 8    // marks of punctuation after a path
	maxCompletions = 200
	maxEntries     = 50_000 // of a folder, looked at for one completion
)

// mention is an @path that names something.
type mention struct {
	given, path string
	tool        string // the one that shows it
}

// mentions returns each file or folder that words name with an @, once. It
// stops at one more than can be attached.
func mentions(w *workspace.Workspace, words string) (found []mention) {
	for at := 0; at < len(words) && len(found) <= maxAttachments; at++ {
		if words[at] != '@' {
			continue
		}
		if before, _ := utf8.DecodeLastRuneInString(words[:at]); at > 0 && !opensMention(before) {
			continue
		}
		names, length := candidates(words[at+1:])
		at += length
		m, ok := firstExisting(w, names)
		if ok && !slices.ContainsFunc(found, func(had mention) bool { return had.path == m.path }) {
			found = append(found, m)
		}
	}
	return found
}

// opensMention tells "see (@a.go)" from "me@example.com". Chinese and Japanese
// put no space before a word.
func opensMention(r rune) bool {
	return endsMention(r) || strings.ContainsRune("([{,", r) ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func endsMention(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(",，。、；：！？（）「」", r)
}

// candidates returns the paths that the text after an @ may mean, longest first,
// and how many bytes they take.
func candidates(s string) (names []string, length int) {
	s = s[:min(len(s), maxMention)]
	if rest, quoted := strings.CutPrefix(s, `"`); quoted {
		if name, _, closed := strings.Cut(rest, `"`); closed && name != "" {
			return []string{name}, len(name) + 2
		}
		return nil, 0
	}
	if end := strings.IndexFunc(s, endsMention); end >= 0 {
		s = s[:end]
	}
	for name := s; name != "" && len(names) <= maxTrailing; {
		last, size := utf8.DecodeLastRuneInString(name)
		shorter := name[:len(name)-size]
		// In "look in @src/." the dot ends a sentence.
		if last != '.' || !strings.HasSuffix(shorter, "/") {
			names = append(names, name)
		}
		if last == '/' || !unicode.IsPunct(last) {
			break
		}
		name = shorter
	}
	return names, len(s)
}

func firstExisting(w *workspace.Workspace, names []string) (mention, bool) {
	for _, name := range names {
		path, err := w.Resolve(name)
		if err != nil {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return mention{name, path, "ls"}, true
		} else if err == nil {
			return mention{name, path, "read"}, true
		}
	}
	return mention{}, false
}

// CompletePath returns, sorted, the paths that start with partial, which has no
// @ or quotes. Folders end in "/". A hidden name shows once its dot is typed.
func (s *Session) CompletePath(partial string) (paths []string) {
	w := s.Workspace
	folder, start := filepath.Split(partial)
	dir, err := w.Resolve(folder + ".")
	if err != nil || w.Protected(dir) != "" {
		return nil
	}
	for _, name := range namesIn(dir) {
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' ||
			untrusted.Printable(name) != name || strings.ContainsAny(name, "\n\t") {
			continue
		}
		path, err := workspace.Real(filepath.Join(dir, name))
		if err != nil || w.Protected(path) != "" {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			name += "/"
		}
		paths = append(paths, folder+name)
		if len(paths) == maxCompletions {
			break
		}
	}
	return paths
}

func namesIn(dir string) []string {
	f, err := os.Open(dir + string(filepath.Separator)) // which a named pipe would not wait on
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(maxEntries)
	slices.Sort(names)
	return names
}
