package config_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"cell/internal/chat"
	"cell/internal/state/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// rootWith returns a data root whose config.json holds text.
func rootWith(t *testing.T, text string) string {
	t.Helper()
	root := t.TempDir()
	must(t, os.WriteFile(config.Path(root), []byte(text), 0o600))
	return root
}

// load fails on any warning.
func load(t *testing.T, root string) *config.Config {
	t.Helper()
	c, warnings, err := config.Load(root)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("Load: %v, warnings %q", err, warnings)
	}
	return c
}

func diff(want, got any) string {
	return cmp.Diff(want, got, cmpopts.IgnoreUnexported(config.Provider{}), cmpopts.EquateEmpty())
}

func TestEveryKeyOfVersion1IsRead(t *testing.T) {
	t.Parallel()
	text := read(t, "testdata/v1.json")
	encoded, err := json.Marshal(load(t, rootWith(t, text)))
	must(t, err)
	want, got := map[string]any{}, map[string]any{"version": 1.0}
	must(t, json.Unmarshal([]byte(text), &want))
	must(t, json.Unmarshal(encoded, &got))
	maps.DeleteFunc(got, func(key string, _ any) bool { return want[key] == nil }) // keys added since
	if d := diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestEveryKeyIsRead(t *testing.T) {
	t.Parallel()
	text := read(t, "testdata/every-key.json")
	encoded, err := json.Marshal(load(t, rootWith(t, text)))
	must(t, err)
	want, got := map[string]any{}, map[string]any{"version": 1.0}
	must(t, json.Unmarshal([]byte(text), &want))
	must(t, json.Unmarshal(encoded, &got))
	d := diff(want, got)
	if d != "" {
		t.Error(d)
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	const clean = "{\n\"system\": \"é\",\n\"thread_pool_size\": 4,\n\"think_level\": 3,\n\"deny\": [\"rm\"]\n}"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	want := config.Default()
	want.System, want.ThreadPoolSize, want.Think, want.Deny = "é", 4, chat.ThinkHigh, []string{"rm"}
	for name, text := range map[string]string{
		"clean":          clean,
		"trailing comma": strings.Replace(clean, `"]`, `",],`, 1),
		"comments":       "/* a { */" + strings.ReplaceAll(clean, "\n", " // it's \"\n") + " // end",
		"BOM and CRLF":   "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":         utf16,
		"quoted numbers": strings.NewReplacer("4", `" 4"`, "3", `"3"`).Replace(clean),
		"fractions":      strings.NewReplacer("4", "4.0", "3", "3.0").Replace(clean),
		"named level":    strings.Replace(clean, "3", `"high"`, 1),
		"lone string":    strings.Replace(clean, `["rm"]`, `"rm"`, 1),
		"nulls":          `{"tools": null, "providers": null, "sandbox_mode": null,` + clean[1:],
	} {
		d := diff(want, load(t, rootWith(t, text)))
		if d != "" {
			t.Errorf("%s:\n%s", name, d)
		}
	}
	for _, root := range []string{t.TempDir(), rootWith(t, ""), rootWith(t, "// nothing yet")} {
		d := diff(config.Default(), load(t, root))
		if d != "" {
			t.Error(d)
		}
	}
}

func TestABrokenFileStopsCellAndIsUntouched(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, want string }{
		{"{\n  \"providers\": [\n    {\"name\": \"a\"\n  ]\n}\n", "config.json:4:3: "},
		{"{\n  \"tools\": true\n", "config.json:3:1: "},
		{`{"é": 1 "b": 2}`, "config.json:1:9: "},
		{`{"proxy": "http://u:hunter2@p\q"}`, "config.json:1:11: invalid string"},
		{`{"proxy": 'u:hunter2@p'}`, "config.json:1:11: "},
		{`{"key": hunter2}`, "config.json:1:9: "},
		{"{\"system\": \"caf\xe9\"}", "config.json:1:16: invalid UTF-8"},
		{"[]", "config.json:1:1: the settings must be an object"},
		{`{"sandbox_mode": "look-only"}`, "config.json:1:18: "},
		{`{"sandbox_mode": ["read-only"]}`, "config.json:1:18: "},
		{`{"version": 2}`, "upgrade cell"},
		{strings.Repeat("[", 1e6), "levels deep"},
	} {
		root := rootWith(t, c.text)
		_, _, err := config.Load(root)
		for _, err := range []error{err, config.Update(root, func(c *config.Config) error { c.System = "x"; return nil })} {
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%.50q: got %v, want %q and no value", c.text, err, c.want)
			}
		}
		if read(t, config.Path(root)) != c.text {
			t.Errorf("%.50q was changed", c.text)
		}
	}
}

func TestABadValueWarnsAndUsesTheDefault(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{
		"thread_pool_size": "129", "teamwork_max_children": "0", "teamwork_max_reviews": `"NaN"`, "log_max_lines": "1.5",
		"think_level": "5", "tools": `"maybe"`, "system": "7", "allow": "{}", "providers": "{}", "mcpServers": "[]",
		"current_model": `"\u001b[32mbig"`, "permissions": `{"deny": ["Bash"]}`,
	} {
		c, warnings, err := config.Load(rootWith(t, "{\n\""+key+`": `+value+"}"))
		must(t, err)
		if len(warnings) != 1 || !strings.Contains(warnings[0], "config.json:2:") || !strings.Contains(warnings[0], key) {
			t.Errorf("%s: warnings %q", key, warnings)
		}
		d := diff(config.Default(), c)
		if d != "" {
			t.Errorf("%s:\n%s", key, d)
		}
	}
}

func TestAPastedKeyIsPointedOutButNotShown(t *testing.T) {
	t.Parallel()
	_, warnings, err := config.Load(rootWith(t, `{"providers": [{"key": "sk-dummy"}]}`))
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "--key") ||
		strings.Contains(warnings[0], "dummy") {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestRoot(t *testing.T) {
	t.Parallel()
	home, other := t.TempDir(), t.TempDir()
	for value, want := range map[string]string{
		"":    filepath.Join(home, ".cell"),
		"~/x": filepath.Join(home, "x"),
		other: other,
	} {
		got := config.Root(func(string) string { return value }, home)
		if got != want {
			t.Errorf("CELL_HOME=%q gives %q, want %q", value, got, want)
		}
	}
}

func TestOtherProgramsNamesForTheBaseAreRead(t *testing.T) {
	for _, keys := range []string{
		`"base_url": "http://mine"`, `"baseURL": "http://mine"`, `"url": "http://other", "base": "http://mine"`,
	} {
		c := load(t, rootWith(t, `{"providers": [{"name": "local", `+keys+`}]}`))
		if c.Providers[0].Base != "http://mine" {
			t.Errorf("%s: the base is %q", keys, c.Providers[0].Base)
		}
	}
}
