package session

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"cell/internal/sys/store"
	"cell/internal/sys/text"
)

const (
	titleVersion = 1
	longestTitle = 200 // characters
)

// titleFile is title.json.
type titleFile struct {
	Version int    `json:"version"`
	Title   string `json:"title"`
}

func (s Store) titlePath(id string) string { return filepath.Join(s.Folder(id), "title.json") }

// Title returns what the person has called a session, or "".
func (s Store) Title(id string) (string, error) {
	path := s.titlePath(id)
	data, err := store.ReadFile(path)
	if err != nil || len(data) == 0 {
		return "", err
	}
	var file titleFile
	if err := json.Unmarshal([]byte(text.Decode(data)), &file); err != nil {
		return "", fmt.Errorf("%s is damaged (%w); mend or delete it", path, err)
	}
	if err := store.CheckVersion(path, file.Version, titleVersion); err != nil {
		return "", err
	}
	return file.Title, nil
}

// Rename gives the session a title, as one line, and returns it. An empty one takes the title away.
func (s *Session) Rename(title string) (string, error) {
	title = strings.Join(strings.Fields(title), " ")
	length := utf8.RuneCountInString(title)
	switch {
	case length > longestTitle:
		return "", fmt.Errorf("a title has at most %d characters, and this has %d", longestTitle, length)
	case strings.ContainsFunc(title, unicode.IsControl):
		return "", fmt.Errorf("a title cannot have control characters, as %q does", title)
	}
	if _, err := s.store.Title(s.ID); err != nil {
		return "", err // what cannot be read is not overwritten
	}
	if title == "" {
		return "", store.RemoveAll(s.store.titlePath(s.ID))
	}
	data, err := json.Marshal(titleFile{Version: titleVersion, Title: title})
	if err != nil {
		return "", err
	}
	return title, store.WriteFile(s.store.titlePath(s.ID), data)
}

// titleAfter gives a fork the title of its original, marked so that a list tells the two apart.
func (s *Session) titleAfter(original *Session) error {
	const mark = " (fork)"
	title, err := s.store.Title(original.ID)
	if err != nil || title == "" {
		return err
	}
	letters := []rune(strings.TrimSuffix(title, mark))
	_, err = s.Rename(string(letters[:min(len(letters), longestTitle-len(mark))]) + mark)
	return err
}
