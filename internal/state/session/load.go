package session

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

// loaded is what a transcript's file holds.
type loaded struct {
	messages []*chat.Message
	warnings []string
	own      bool   // cell wrote at least one of the lines
	system   string // the text of the first system message that was not cell's
}

// add takes in one stored message.
func (l *loaded) add(data []byte) (version int, err error) {
	messages, version, err := decode(data)
	for _, m := range messages {
		if version > 0 || !m.Time.IsZero() {
			l.own = true
		}
		if version == 0 && m.Role == chat.System {
			l.adoptSystem(m)
		} else {
			l.messages = append(l.messages, m)
		}
	}
	return version, err
}

// Import reads a conversation that is stored as a JSON list, as those of
// cell.cpp's workers are, and makes it fit to send or to [Save].
func Import(stored []json.RawMessage) (messages []*chat.Message, warnings []string) {
	var l loaded
	for i, data := range stored {
		if _, err := l.add(data); err != nil {
			warnings = append(warnings, fmt.Sprintf("message %d is damaged and was skipped: %v", i+1, err))
		}
	}
	messages, missingResults := repair(adopt(l.messages))
	return append(messages, missingResults...), warnings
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
		// A loss of power can leave NULs where a line was to be.
		data = bytes.Trim(data, "\ufeff\x00 \t\r\n")
		if len(data) == 0 {
			continue
		}
		version, err := l.add(data)
		if err := store.CheckVersion(path, version, formatVersion); err != nil {
			return l, err
		}
		if err != nil {
			l.warnings = append(l.warnings, fmt.Sprintf("%s:%d is damaged and was skipped: %v", path, number, err))
		}
	}
	l.messages = adopt(l.messages)
	l.warnings = append(l.warnings, media.load(l.messages)...)
	return l, nil
}
