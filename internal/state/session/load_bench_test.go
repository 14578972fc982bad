package session

import (
	"path/filepath"
	"strings"
	"testing"

	"cell/internal/chat"
)

// BenchmarkRead loads 10,000 messages of 1 KB, whose text needs escapes as code does.
func BenchmarkRead(b *testing.B) {
	text := strings.Repeat("\tif n < len(names) { return fmt.Errorf(\"no café in %q\", dir) }\n", 16)
	var messages []*chat.Message
	for range 5000 {
		messages = append(messages,
			&chat.Message{Role: chat.User, Kind: chat.KindTyped, Content: text},
			&chat.Message{Role: chat.Assistant, Content: text},
		)
	}
	path := filepath.Join(b.TempDir(), "messages.jsonl")
	transcript, err := OpenTranscript(path)
	if err != nil {
		b.Fatal(err)
	}
	defer transcript.Close()
	if err := transcript.Append(messages...); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		got, err := Read(path)
		if err != nil || len(got) != len(messages) {
			b.Fatalf("read %d messages: %v", len(got), err)
		}
	}
}
