package session

import (
	"os"
	"testing"

	"cell/internal/chat"
)

func TestAVersion1FolderOpensWhole(t *testing.T) {
	const id = "0123456789abcdef-1798228949701-4e5ebe16"
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS("testdata/v1-root")); err != nil {
		t.Fatal(err)
	}
	store := NewStore(root)
	if dirs, err := store.Directories(); err != nil || len(dirs) != 1 || dirs[KeyOf(id)] != "/home/me/project" {
		t.Errorf("the index is %q, %v", dirs, err)
	}
	if last, err := os.ReadFile(store.lastFile(KeyOf(id))); err != nil || !store.Exists(string(last)) {
		t.Errorf("the last session is %q, %v", last, err)
	}

	s, err := store.Open(id, root)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	got := s.Interruption()
	if got != "cancelled: the user cancelled it" {
		t.Errorf("the interruption is %q", got)
	}
	summary := s.Messages()[1]
	name, err := s.FindArchive(summary.Ref)
	if err != nil || summary.Kind != chat.KindSummary {
		t.Fatal(summary, err)
	}
	archived, err := Read(s.ArchivePath(name))
	if err != nil || outline(archived) != "user:Look. | assistant:A picture." ||
		string(archived[0].Media[0].Data) != "pixels" {
		t.Errorf("the archive is %s, %v", outline(archived), err)
	}
}
