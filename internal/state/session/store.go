// Package session keeps conversations on disk: the append-only transcript, the
// folder and lock around it, and the index of directories.
//
// Whatever the instant at which cell is killed, the files load again. Each
// message is one line, written with one call; loading skips what is torn and
// supplies what is missing.
package session

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"cell/internal/sys/store"
)

// Store is the sessions of one data root.
type Store struct{ dir string }

// NewStore touches nothing on disk.
func NewStore(root string) Store { return Store{filepath.Join(root, "sessions")} }

const keyLength = 16

// Key names a resolved working directory.
func Key(dir string) string {
	if runtime.GOOS == "windows" {
		dir = strings.Map(lowerASCII, dir) // as cell.cpp does, so that its sessions are found
	}
	sum := sha256.Sum256([]byte(dir))
	return hex.EncodeToString(sum[:])[:keyLength]
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// KeyOf returns the directory key in a session's id.
func KeyOf(id string) string { return id[:min(len(id), keyLength)] }

func newID(dir string) string {
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	return fmt.Sprintf("%s-%d-%x", Key(dir), time.Now().UnixMilli(), random)
}

// Folder returns where a session's files are.
func (s Store) Folder(id string) string { return filepath.Join(s.dir, KeyOf(id), id) }

// Exists reports whether the session is stored.
func (s Store) Exists(id string) bool {
	if len(id) <= keyLength || strings.ContainsAny(id, `/\`) || strings.Contains(id, "..") {
		return false
	}
	info, err := os.Stat(s.Folder(id))
	return err == nil && info.IsDir()
}

// IDs lists the sessions whose ids start with prefix, oldest first in each directory.
func (s Store) IDs(prefix string) []string {
	var ids []string
	for _, key := range folders(s.dir, KeyOf(prefix)) {
		ids = append(ids, folders(filepath.Join(s.dir, key), prefix)...)
	}
	return ids
}

// AllIDs is IDs("") for a caller that must not miss a session: it fails if a folder cannot be read.
func (s Store) AllIDs() (ids []string, err error) {
	keys, err := os.ReadDir(s.dir)
	for _, key := range keys {
		if !key.IsDir() {
			continue
		}
		entries, failure := os.ReadDir(filepath.Join(s.dir, key.Name()))
		err = errors.Join(err, failure)
		for _, e := range entries {
			if e.IsDir() {
				ids = append(ids, e.Name())
			}
		}
	}
	return ids, err
}

func folders(dir, prefix string) []string {
	entries, _ := os.ReadDir(dir) // a missing folder is an empty one
	var names []string
	for _, e := range entries {
		if e.IsDir() && strings.HasPrefix(e.Name(), prefix) {
			names = append(names, e.Name())
		}
	}
	return names
}

// shortestTail keeps a stray word or number from naming a session.
const shortestTail = 4

// Matching lists the sessions whose ids start with part, or if none does, end with it.
func (s Store) Matching(part string) []string {
	ids := s.IDs(part)
	if len(ids) > 0 || len(part) < shortestTail {
		return ids
	}
	return slices.DeleteFunc(s.IDs(""), func(id string) bool { return !strings.HasSuffix(id, part) })
}

// Find returns the one session that is [Store.Matching].
func (s Store) Find(part string) (string, error) {
	if s.Exists(part) {
		return part, nil
	}
	ids := s.Matching(part)
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("no session %q; /sessions lists them", part)
	case 1:
		return ids[0], nil
	default:
		return "", fmt.Errorf("%q fits %d sessions, such as %s and %s; give more of the id",
			part, len(ids), ids[0], ids[1])
	}
}

// lastFile names the session last used in a directory. It is only a shortcut
// past reading every session's time, so it is neither locked nor synced.
func (s Store) lastFile(key string) string { return filepath.Join(s.dir, key, "last") }

// Latest returns the session last used in dir, or "".
func (s Store) Latest(dir string) string {
	last, _ := os.ReadFile(s.lastFile(Key(dir)))
	switch {
	case s.Exists(string(last)):
		return string(last)
	case len(last) > 0:
		return "" // it was begun with /new and left empty
	}
	var latest string
	var when time.Time
	for _, id := range s.IDs(Key(dir)) {
		if info, err := os.Stat(s.transcriptPath(id)); err == nil && !info.ModTime().Before(when) {
			latest, when = id, info.ModTime()
		}
	}
	return latest
}

func (s Store) transcriptPath(id string) string {
	return filepath.Join(s.Folder(id), "messages.jsonl")
}

func (s Store) indexPath() string { return filepath.Join(s.dir, "sessions.json") }

// Directories returns the path of each directory key.
func (s Store) Directories() (map[string]string, error) {
	data, err := store.ReadFile(s.indexPath())
	if err != nil {
		return nil, err
	}
	return s.parseIndex(data)
}

// The index is flat and holds only strings, as cell.cpp's does, so its version
// is a string too.
const (
	indexVersionKey = "version"
	indexVersion    = "1"
)

func (s Store) parseIndex(data []byte) (map[string]string, error) {
	index := map[string]string{}
	if len(data) == 0 {
		return index, nil
	}
	if err := json.Unmarshal(data, &index); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); mend or delete it", s.indexPath(), err)
	}
	if v, ok := index[indexVersionKey]; ok && v != indexVersion {
		return nil, fmt.Errorf("%s has format version %s, and this cell knows %s: upgrade cell",
			s.indexPath(), v, indexVersion)
	}
	delete(index, indexVersionKey)
	return index, nil
}

// register makes dir's key resolvable from other directories.
func (s Store) register(dir string) error {
	// Every start comes here, so the other directories are not decoded.
	if data, err := store.ReadFile(s.indexPath()); err != nil || gjson.GetBytes(data, Key(dir)).Str != "" {
		return err
	}
	return store.Update(s.indexPath(), func(old []byte) ([]byte, error) {
		index, err := s.parseIndex(old)
		if err != nil {
			return nil, err
		}
		if index == nil { // the file said "null"
			index = map[string]string{}
		}
		index[Key(dir)], index[indexVersionKey] = dir, indexVersion
		return json.MarshalIndent(index, "", "  ")
	})
}
