package app

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"cell/internal/sys/workspace"
)

const (
	maxMention  = 4096 // bytes
	maxTrailing = 8    // marks of punctuation after a path
	maxMissing  = 5    // mentions that are reported as naming nothing
)

// mention is an @path that names something.
type mention struct {
	given, path string
	tool        string // the one that shows it
	lines       *lineRange
}

// lineRange counts from 1, and includes its last line.
type lineRange struct{ first, last int }

func (m mention) String() string {
	switch {
	case m.lines == nil:
		return m.given
	case m.lines.first == m.lines.last:
		return fmt.Sprintf("%s:%d", m.given, m.lines.first)
	}
	return fmt.Sprintf("%s:%d-%d", m.given, m.lines.first, m.lines.last)
}

func (m mention) same(other mention) bool {
	m.given = other.given
	return m.path == other.path && m.String() == other.String()
}

// mentions returns each file or folder that words name with an @, once. It stops at one more
// than can be attached. missing has the first few names that were meant as paths, and name nothing.
func mentions(w *workspace.Workspace, words string) (found []mention, missing []string) {
	prose, inCode := !strings.Contains(strings.TrimSpace(words), "\n"), false
	for at := 0; at < len(words) && len(found) <= maxAttachments; at++ {
		if strings.HasPrefix(words[at:], "```") {
			inCode, at = !inCode, at+2
		}
		if !startsMention(words, at) {
			continue
		}
		names, length := candidates(words[at+1:])
		at += length
		m, exists := firstExisting(w, names)
		switch {
		case exists && !slices.ContainsFunc(found, m.same):
			found = append(found, m)
		case !exists && !inCode && len(names) > 0 && len(missing) < maxMissing:
			name := names[len(names)-1]
			if meantAsPath(w, name, prose) && !slices.Contains(missing, name) {
				missing = append(missing, name)
			}
		}
	}
	return found, missing
}

// meantAsPath tells a mistyped path from a decorator, an annotation or a package's scope.
// Several lines may well be pasted code, so there a name must look like a file's.
func meantAsPath(w *workspace.Workspace, name string, prose bool) bool {
	name, _ = cutLines(name)
	if !strings.ContainsFunc(name, unicode.IsLetter) || strings.ContainsAny(name, "({=") {
		return false
	}
	const extensions = "c cc cpp cs css csv gif go h html java jpeg jpg js json jsx kt log md pdf php png " +
		"py rb rs sh sql swift toml ts tsx txt webp xml yaml yml"
	if prose || slices.Contains(strings.Fields(extensions), strings.TrimPrefix(filepath.Ext(name), ".")) {
		return true
	}
	folder, _ := filepath.Split(name)
	_, exists := lookUp(w, folder)
	return len(folder) > 1 && exists
}

// startsMention tells "see (@a.go)" from "me@example.com". Chinese and Japanese
// put no space before a word.
func startsMention(s string, at int) bool {
	if s[at] != '@' {
		return false
	}
	r, _ := utf8.DecodeLastRuneInString(s[:at])
	return at == 0 || endsMention(r) || strings.ContainsRune("([{,", r) ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func endsMention(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(",，。、；：！？（）「」", r)
}

// candidates returns the paths that the text after an @ may mean, longest first,
// and how many bytes they take.
func candidates(s string) (names []string, length int) {
	s = s[:min(len(s), maxMention)]
	if isQuoted(s) {
		name, rest, closed := strings.Cut(s[1:], s[:1])
		if !closed || name == "" {
			return nil, 0
		}
		rest, _ = unescaped(rest)
		rest = strings.TrimRightFunc(rest, unicode.IsPunct)
		before, lines := cutLines(name + rest)
		if lines != nil && before == name {
			return []string{name + rest}, len(name) + 2
		}
		return []string{name}, len(name) + 2
	}
	plain, length := unescaped(s)
	end := strings.IndexFunc(s, endsMention)
	if end < 0 {
		end = len(s)
	}
	if s[:end] != plain { // the backslashes may be part of the path, as on Windows
		names = withoutPunctuation(s[:end])
	}
	return append(names, withoutPunctuation(plain)...), length
}

func isQuoted(s string) bool { return s != "" && (s[0] == '"' || s[0] == '\'') }

// unescaped reads a path that has no quotes, in which a backslash protects a
// space or a sign, as in a shell.
func unescaped(s string) (name string, length int) {
	var b strings.Builder
	for length < len(s) {
		r, size := utf8.DecodeRuneInString(s[length:])
		if endsMention(r) {
			break
		}
		next, nextSize := utf8.DecodeRuneInString(s[length+size:])
		if r == '\\' && nextSize > 0 && next != '\n' && needsEscape(next) {
			length, size = length+1, nextSize
		}
		b.WriteString(s[length : length+size])
		length += size
	}
	return b.String(), length
}

func needsEscape(r rune) bool {
	return endsMention(r) || strings.ContainsRune("\\\"'`()[]{}<>&;|!?*#$", r)
}

// withoutPunctuation returns name, and then name less each mark that may belong to the sentence.
func withoutPunctuation(name string) (names []string) {
	for name != "" && len(names) <= maxTrailing {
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
	return names
}

// cutLines takes ":3", ":3-9" or "#L3-L9" off the end of a name.
func cutLines(name string) (string, *lineRange) {
	at := strings.LastIndexAny(name, ":#")
	if at < 1 {
		return name, nil
	}
	from, to, _ := strings.Cut(name[at+1:], "-")
	first, err := strconv.Atoi(strings.TrimPrefix(from, "L"))
	if err != nil {
		return name, nil
	}
	last, err := strconv.Atoi(strings.TrimPrefix(cmp.Or(to, from), "L"))
	if err != nil {
		return name, nil
	}
	return name[:at], &lineRange{first, last}
}

// firstExisting prefers a file that is really called "a:1" to a line of "a".
func firstExisting(w *workspace.Workspace, names []string) (m mention, exists bool) {
	for _, name := range names {
		m, exists = lookUp(w, name)
		file, lines := cutLines(name)
		if !exists && lines != nil {
			m, exists = lookUp(w, file)
			m.lines = lines
		}
		if exists {
			break
		}
	}
	return m, exists
}

func lookUp(w *workspace.Workspace, name string) (_ mention, exists bool) {
	path, err := w.Resolve(name)
	if err != nil {
		return mention{}, false
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return mention{given: name, path: path, tool: "ls"}, true
	}
	return mention{given: name, path: path, tool: "read"}, err == nil
}
