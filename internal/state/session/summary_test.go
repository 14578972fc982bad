package session

import (
	"bufio"
	"path/filepath"
	"testing"

	"cell/internal/chat"
)

func TestFirstMessageLeavesOutAttachments(t *testing.T) {
	path := filepath.Join(t.TempDir(), "transcript.jsonl")
	m := &chat.Message{Role: chat.User, Kind: chat.KindTyped, Content: "explain @a.go" + chat.AttachedStart + "package a"}
	if err := Save(path, []*chat.Message{m}); err != nil {
		t.Fatal(err)
	}
	var summary Summary
	summary.readStart(path, bufio.NewReader(nil))
	got := summary.First
	if got != "explain @a.go" {
		t.Errorf("the first message is %q", got)
	}
}
