package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/unicode/norm"

	"cell/internal/sys/heap"
	"cell/internal/tool"
)

const lookAlikeNote = "search differed in look-alike quotes, dashes or spaces; the file's own were kept"

func plainSpace(r rune) rune {
	if r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) {
		return ' '
	}
	return r
}

// plainLook returns the character that a model types for one that looks like it.
func plainLook(r rune) rune {
	switch {
	case '‘' <= r && r <= '‛':
		return '\''
	case '“' <= r && r <= '‟':
		return '"'
	case '\u2010' <= r && r <= '\u2015', r == '\u2212': // hyphens, dashes and the minus sign
		return '-'
	}
	return plainSpace(r)
}

// matchLookAlikes is [matchAsSpelled] with look-alikes made the same in the text and the search.
func matchLookAlikes(text, search, content string) (s splice, note string, err error) {
	heap.MakeRoom(len(text))
	plainText, plainSearch := strings.Map(plainLook, text), strings.Map(plainLook, search)
	if plainText == text && plainSearch == search {
		return splice{}, "", errNoMatch
	}
	s, note, err = matchAsSpelled(plainText, plainSearch, content)
	if err != nil {
		return splice{}, "", fmt.Errorf("with look-alike quotes, dashes and spaces taken as the same, %w", err)
	}
	start := len(alongside(text, plainText[:s.start]))
	old := alongside(text[start:], plainText[s.start:s.end])
	return splice{start, start + len(old), s.with}, joinNotes(lookAlikeNote, note), nil
}

// alongside returns the start of text that has as many characters as other.
func alongside(text, other string) string {
	left := utf8.RuneCountInString(other)
	for at := range text {
		if left == 0 {
			return text[:at]
		}
		left--
	}
	return text
}

// keepLooks gives content the look-alikes of old, wherever it repeats old.
func keepLooks(old, content string) string {
	plainOld := strings.Map(plainLook, old)
	var out strings.Builder
	take := func(from *string, like string) string {
		part := alongside(*from, like)
		*from = (*from)[len(part):]
		return part
	}
	done := 0
	for _, e := range udiff.Strings(plainOld, strings.Map(plainLook, content)) {
		same := plainOld[done:e.Start]
		theirs, ours := take(&old, same), take(&content, same)
		if done > 0 && len(same) == 1 { // a lone quote between two changes is the same by chance
			theirs = ours
		}
		take(&old, plainOld[e.Start:e.End])
		out.WriteString(theirs + take(&content, e.New))
		done = e.End
	}
	return out.String() + old
}

func joinNotes(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

// planAt plans a call on the file that a path names. If there is none, but just one
// whose name looks the same, the plan is for that file, and its result says so.
func (s *Set) planAt(given string, plan func(path string) (*tool.Plan, error)) (*tool.Plan, error) {
	if given == "" {
		return nil, tool.Missing("path")
	}
	named, err := s.ws.Resolve(given)
	if err != nil {
		return nil, err
	}
	path := s.lookAlike(named)
	p, err := plan(path)
	if err != nil {
		return nil, err
	}
	p.Subject = given
	if path == named {
		return p, nil
	}
	p.Title = s.ws.Show(path)
	note := fmt.Sprintf("[no such name; used %+q, which differs only in odd spaces or Unicode form]\n", p.Title)
	run := p.Run
	p.Run = func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		result, err := run(ctx, rt)
		result.Text = note + result.Text
		if result.Display != "" {
			result.Display = note + result.Display
		}
		return result, err
	}
	return p, nil
}

// lookAlike replaces each missing part of a resolved path by the one name in its
// folder that looks the same, if there is one. The result is resolved too.
func (s *Set) lookAlike(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r == ' ' || r >= utf8.RuneSelf }) {
		return path
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return path
	}
	dir, name := s.lookAlike(filepath.Dir(path)), filepath.Base(path)
	if s.ws.Unreadable(dir) != "" {
		return filepath.Join(dir, name)
	}
	look := func(name string) string { return norm.NFC.String(strings.Map(plainSpace, name)) }
	entries, _ := s.entries(context.Background(), dir) // a folder that cannot be listed has no look-alikes
	want := look(name)
	var found []string
	for _, e := range entries {
		if e.name == name {
			return e.path
		} else if look(e.name) == want {
			found = append(found, e.path)
		}
	}
	if len(found) != 1 {
		return filepath.Join(dir, name)
	}
	return found[0]
}
