package trust

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/sys/workspace"
)

// Limits on what is hashed before each run of a hook.
const (
	mostFiles   = 2000
	mostBytes   = 256 << 20
	headerBytes = 512
)

var errTooMuch = fmt.Errorf("its scripts and folders of hooks hold more than %d files or %d MiB",
	mostFiles, mostBytes>>20)

// hasher takes the hashes of the files that hooks run.
type hasher struct {
	// ws may be a private view. Its files are then read in place of the originals, whose paths they keep.
	ws *workspace.Workspace
	// trusted are the earlier hashes. A file among them counts even if it is gone, or looks like no script now.
	trusted map[string]string
	hashes  map[string]string // by path; empty for a file that is gone
	files   int
	bytes   int64
}

func newHasher(ws *workspace.Workspace, trusted map[string]string) *hasher {
	return &hasher{ws: ws, trusted: trusted, hashes: map[string]string{}}
}

// hook hashes the scripts that a hook names, and the folders of hooks beside its settings file.
func (s *hasher) hook(h Hook) error {
	for _, m := range h.mentions {
		if m.run || s.trusted[m.path] != "" || looksLikeScript(s.resolve(m.path)) {
			s.file(m.path)
		}
	}
	switch {
	case h.Repository:
		for _, owner := range []string{".claude", ".codex", ".cell"} {
			s.folder(filepath.Join(s.ws.Origin().Root, owner, "hooks"))
		}
	case h.File == userFile:
		s.folder(filepath.Join(s.ws.Home, ".claude", "hooks"))
	}
	if s.full() {
		return errTooMuch
	}
	return nil
}

// resolve returns where a path is on disk, or "" for a cycle of links.
func (s *hasher) resolve(path string) string {
	target, _ := s.ws.Resolve(path)
	return target
}

func (s *hasher) full() bool { return s.files > mostFiles || s.bytes > mostBytes }

func (s *hasher) folder(dir string) {
	if _, done := s.hashes[dir]; done {
		return
	}
	s.hashes[dir] = ""
	s.walk(dir, map[string]bool{})
	for path := range s.trusted {
		if workspace.Within(dir, path) {
			s.file(path)
		}
	}
}

// walk follows links, and enters no folder twice.
func (s *hasher) walk(dir string, entered map[string]bool) {
	target := s.resolve(dir)
	if entered[target] {
		return
	}
	entered[target] = true
	entries, _ := os.ReadDir(target) // of a folder that cannot be read, the trusted files count as gone
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		info, err := os.Stat(s.resolve(path))
		switch {
		case s.full():
			return
		case err != nil || isByproduct(e.Name()):
		case info.IsDir():
			s.files++
			s.walk(path, entered)
		default:
			s.file(path)
		}
	}
}

// isByproduct reports what running or installing hooks leaves beside them.
func isByproduct(name string) bool {
	return slices.Contains([]string{"__pycache__", "node_modules", ".venv", ".git", ".DS_Store"}, name) ||
		strings.HasSuffix(name, ".log") || strings.HasSuffix(name, ".jsonl")
}

func (s *hasher) file(path string) {
	if _, done := s.hashes[path]; !done && !s.full() {
		s.hashes[path] = s.hash(path)
	}
}

// hash covers where a link leads and whether the file may be run, since either can silence a guard.
func (s *hasher) hash(path string) string {
	target := s.resolve(path)
	f, info := openRegular(target)
	if f == nil {
		return ""
	}
	defer f.Close()
	s.files++
	if !s.ws.Origin().Contains(path) && !s.ws.Contains(target) && bytes.IndexByte(header(f), 0) >= 0 {
		return "program" // such as /usr/bin/node, which is large, and changes with each upgrade
	}
	s.bytes += info.Size()
	if s.full() {
		return ""
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%s\x00%t\x00", s.ws.Original(target), info.Mode()&0o100 != 0)
	if _, err := io.CopyN(sum, f, info.Size()); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// changed returns the first file that is not as it was trusted, or "".
func (s *hasher) changed() string {
	for _, path := range slices.Sorted(maps.Keys(s.hashes)) {
		if s.hashes[path] != s.trusted[path] {
			return path
		}
	}
	return ""
}

// existing returns the hashes of the files that are there.
func (s *hasher) existing() map[string]string {
	hashes := maps.Clone(s.hashes)
	maps.DeleteFunc(hashes, func(_, hash string) bool { return hash == "" })
	return hashes
}

// openRegular opens no FIFO or device, which could block. It returns nil if it cannot.
func openRegular(path string) (*os.File, fs.FileInfo) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	return f, info
}

func header(f *os.File) []byte {
	info, err := f.Stat()
	if err != nil {
		return nil
	}
	start := make([]byte, min(headerBytes, info.Size()))
	n, _ := f.ReadAt(start, 0)
	return start[:n]
}

func looksLikeScript(path string) bool {
	f, _ := openRegular(path)
	if f == nil {
		return false
	}
	defer f.Close()
	endings := []string{".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd"}
	return slices.Contains(endings, filepath.Ext(path)) || bytes.HasPrefix(header(f), []byte("#!"))
}
