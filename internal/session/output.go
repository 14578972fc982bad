package session

import (
	"errors"
	"os"

	"cell/internal/store"
)

// Spill keeps text that is too long to send, and returns the file, which the
// model may read.
func (s *Session) Spill(text string) (string, error) {
	if err := os.MkdirAll(s.Output(), store.DirMode); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(s.Output(), "long-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}
