package celltest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
)

// Path makes a name absolute. It starts at Dir, or at Home if it begins with
// "~/", so that the data folder is "~/.cell".
func (w *World) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Dir, name)
}

// Write creates or replaces a file, with its folders, and returns its path.
func (w *World) Write(name, content string) string {
	w.t.Helper()
	path := w.Path(name)
	check(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(w.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Read returns a file's content.
func (w *World) Read(name string) string {
	w.t.Helper()
	return string(must(os.ReadFile(w.Path(name)))(w.t))
}

// Exists reports whether there is a file, folder or link of that name.
func (w *World) Exists(name string) bool {
	_, err := os.Lstat(w.Path(name))
	return err == nil
}

// WantFile fails the test unless the file has exactly this content.
func (w *World) WantFile(name, want string) {
	w.t.Helper()
	if got := w.Read(name); got != want {
		w.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// Git runs git in Dir, and returns its output. It must succeed.
func (w *World) Git(args ...string) string {
	w.t.Helper()
	platform.Need(w.t, platform.Git)
	return w.Launch(w.Program("git", args...)).Wait().WantCode(0).Stdout
}

// Set gives a key of config.json a value.
func (w *World) Set(key string, value any) {
	w.t.Helper()
	w.patchConfig("/"+key, value)
}

// SetProvider gives a key of the first provider a value.
func (w *World) SetProvider(key string, value any) {
	w.t.Helper()
	w.patchConfig("/providers/0/"+key, value)
}

// SetStyle points the first provider at the server in another style.
func (w *World) SetStyle(style llmtest.Style) {
	w.t.Helper()
	w.Style = style
	family, _, _ := strings.Cut(string(style), "-")
	w.SetProvider("style", family)
	w.SetProvider("api_style", style)
	w.SetProvider("base", w.Server.Base(style))
}

func (w *World) patchConfig(pointer string, value any) {
	w.t.Helper()
	path, text := filepath.Join(w.CellHome, "config.json"), "{}"
	if w.Exists(path) {
		text = w.Read(path)
	}
	config := must(hujson.Parse([]byte(text)))(w.t)
	patch := []map[string]any{{"op": "add", "path": pointer, "value": value}}
	check(w.t, config.Patch(must(json.Marshal(patch))(w.t)))
	w.Write(path, config.String())
}
