package session

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"cell/internal/chat"
	"cell/internal/store"
)

// loaded is what a transcript's file holds.
type loaded struct {
	messages []*chat.Message
	warnings []string
	size     int64
	torn     bool
}

// load reads every line that can be read. Only a file from a later cell, or one
// that cannot be read at all, is an error.
func load(path string, media mediaStore) (loaded, error) {
	var l loaded
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	defer file.Close()

	reader := bufio.NewReaderSize(file, 256<<10)
	for number := 1; ; number++ {
		data, err := reader.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return l, err
		}
		if len(data) == 0 {
			break
		}
		l.size += int64(len(data))
		l.torn = err != nil
		// A loss of power can leave NULs where a line was to be.
		if data = bytes.Trim(data, "\ufeff\x00 \t\r\n"); len(data) == 0 {
			continue
		}
		messages, version, err := decode(data)
		if err := store.CheckVersion(path, version, formatVersion); err != nil {
			return l, err
		}
		if err != nil {
			l.warnings = append(l.warnings, fmt.Sprintf("%s:%d is damaged and was skipped: %v", path, number, err))
			continue
		}
		l.messages = append(l.messages, messages...)
	}
	filterForeign(l.messages)
	l.warnings = append(l.warnings, media.load(l.messages)...)
	return l, nil
}
