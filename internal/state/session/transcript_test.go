package session

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cell/internal/chat"
)

func openText(t *testing.T, content string) *Transcript {
	t.Helper()
	path := filepath.Join(t.TempDir(), "messages.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return openPath(t, path)
}

func openPath(t *testing.T, path string) *Transcript {
	t.Helper()
	transcript, err := OpenTranscript(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { transcript.Close() })
	return transcript
}

func add(t *testing.T, transcript *Transcript, messages ...*chat.Message) {
	t.Helper()
	if err := transcript.Append(messages...); err != nil {
		t.Fatal(err)
	}
}

func typed(text string) *chat.Message {
	return &chat.Message{Role: chat.User, Kind: chat.KindTyped, Content: text}
}

// outline gives each message as its role and the start of its text.
func outline(messages []*chat.Message) string {
	var parts []string
	for _, m := range messages {
		text := m.Content
		switch {
		case strings.Contains(text, outcomeUnknown):
			text = "unknown " + m.CallID
		case m.Kind == chat.KindNote:
			text = "note"
		}
		parts = append(parts, string(m.Role)+":"+text)
	}
	return strings.Join(parts, " | ")
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1OpensWhole(t *testing.T) {
	stored := fixture(t, "v1.jsonl")
	transcript := openText(t, stored)
	again, err := encode(transcript.Messages(), true)
	if err != nil || len(transcript.Warnings) > 0 {
		t.Fatal(err, transcript.Warnings)
	}
	diff := cmp.Diff(stored, string(again))
	if diff != "" {
		t.Error(diff)
	}
	reply := transcript.History()[2]
	if reply.Reasoning[0].Signed != nil || reply.Calls[0].Signed != nil {
		t.Error("signed parts outlived the break")
	}
}

func TestLoadingRepairs(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}` + "\n"
		calls  = `{"role":"assistant","content":null,"tool_calls":[{"id":"a","function":{"name":"ls"}},{"id":"b","function":{"name":"ls"}}]}` + "\n"
		result = `{"role":"tool","tool_call_id":"a","content":"files"}` + "\n"
	)
	for name, c := range map[string]struct {
		file, want string
		warnings   int
	}{
		"BOM and CRLF":       {"\ufeff" + strings.ReplaceAll(user+user, "\n", "\r\n"), "user:hi | user:hi", 0},
		"torn end":           {user + user[:15], "user:hi", 1},
		"no last newline":    {strings.TrimSpace(user), "user:hi", 0},
		"damaged middle":     {user + "{\"ro\x00\n[]\n{}\n" + user, "user:hi | user:hi", 3},
		"NULs":               {user + "\x00\x00\x00" + user, "user:hi | user:hi", 0},
		"call at the end":    {user + calls + result, "user:hi | assistant: | tool:files | tool:unknown b", 0},
		"call in the middle": {user + calls + user, "user:hi | assistant: | tool:unknown a | tool:unknown b | user:hi", 0},
		"stray result":       {user + result, "user:hi", 0},
		"doubled result":     {user + calls + result + result, "user:hi | assistant: | tool:files | tool:unknown b", 0},
		"lost start":         {`{"role":"assistant","content":"so"}` + "\n", "user:note | assistant:so", 0},
	} {
		t.Run(name, func(t *testing.T) {
			transcript := openText(t, c.file)
			got := outline(transcript.Messages())
			if got != c.want || len(transcript.Warnings) != c.warnings {
				t.Errorf("loaded %q with warnings %q, want %q", got, transcript.Warnings, c.want)
			}
			add(t, transcript, typed("next"))
			got = outline(openPath(t, transcript.path).Messages())
			if got != c.want+" | user:next" {
				t.Errorf("after another turn, loaded %q", got)
			}
		})
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "messages.jsonl")
	if err := os.WriteFile(path, []byte(`{"version":99,"role":"system","content":["new"]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenTranscript(path); err == nil || !strings.Contains(err.Error(), "99") {
		t.Errorf("got %v", err)
	}
}

func TestAttachmentsAreStoredBesideByHash(t *testing.T) {
	transcript := openText(t, "")
	m := typed("look")
	m.Media = []chat.Media{{Type: "image/png", Data: []byte("pixels")}}
	add(t, transcript, m)
	diff := cmp.Diff(m, openPath(t, transcript.path).Messages()[0])
	if diff != "" {
		t.Error(diff)
	}

	if err := os.Remove(transcript.media.path(m.Media[0].Hash)); err != nil {
		t.Fatal(err)
	}
	again := openPath(t, transcript.path)
	if len(again.Messages()[0].Media) > 0 || len(again.Warnings) != 1 {
		t.Errorf("a lost attachment gave %+v, %q", again.Messages()[0], again.Warnings)
	}
}

// Whatever a file holds, what loads is fit to send.
func FuzzLoad(f *testing.F) {
	for _, name := range []string{"v1", "cellcpp/chat", "cellcpp/responses", "cellcpp/anthropic"} {
		f.Add(fixture(f, name+".jsonl"))
	}
	f.Fuzz(func(t *testing.T, content string) {
		path := filepath.Join(t.TempDir(), "messages.jsonl")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		transcript, err := OpenTranscript(path)
		if err != nil {
			return // a newer version
		}
		defer transcript.Close()
		owed := 0
		for i, m := range transcript.History() {
			if m.Role == chat.System && i > 0 || (m.Role == chat.Tool) != (owed > 0) {
				t.Fatalf("message %d is out of place: %s", i, outline(transcript.History()))
			}
			owed = max(owed-1, 0) + len(m.Calls)
		}
		if owed > 0 {
			t.Fatal("a call has no result")
		}
	})
}
