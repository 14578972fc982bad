package vault_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cell/internal/state/vault"
)

// fixture copies a vault into a new data root. The fixtures were sealed
// with libsodium, so they share no code with this package.
func fixture(t *testing.T, name string) string {
	t.Helper()
	root := t.TempDir()
	for file, text := range files(t, filepath.Join("testdata", name)) {
		write(t, root, "."+file, text)
	}
	return root
}

func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	all := map[string]string{}
	for _, e := range entries {
		if filepath.Ext(e.Name()) != ".lock" {
			data, err := os.ReadFile(filepath.Join(dir, e.Name()))
			must(t, err)
			all[e.Name()] = string(data)
		}
	}
	return all
}

func write(t *testing.T, root, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantSecret(t *testing.T, v *vault.Vault, name, want string) {
	t.Helper()
	if got, ok, err := v.Get(name); got != want || ok != (want != "") || err != nil {
		t.Errorf("Get(%q) = %q, %v, %v; want %q", name, got, ok, err, want)
	}
}

// wantRefusal checks that reading and writing both fail, and change no file.
func wantRefusal(t *testing.T, root, passphrase, want string) {
	t.Helper()
	before, v := files(t, root), vault.New(root, passphrase)
	_, _, err := v.Get("api_key")
	for _, err := range []error{err, v.Set("new", "x")} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	diff := cmp.Diff(before, files(t, root))
	if diff != "" {
		t.Errorf("files changed:\n%s", diff)
	}
}

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	v := vault.New(root, "")
	wantSecret(t, v, "a", "")
	if len(files(t, root)) > 0 {
		t.Error("reading made files")
	}
	must(t, v.Set("a", "dummy-first"))
	must(t, v.Set("a", "dummy-密钥"))
	must(t, v.Set("b", "dummy-b"))
	must(t, v.Rename("a", "c"))
	must(t, v.Delete("b"))
	must(t, v.Delete("never there"))

	v = vault.New(root, "")
	wantSecret(t, v, "c", "dummy-密钥")
	if v.Has("a") || v.Has("b") || !v.Has("c") {
		t.Error("want only c")
	}
	for name, text := range files(t, root) {
		info, err := os.Stat(filepath.Join(root, name))
		must(t, err)
		if strings.Contains(text, "dummy") || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: mode %v\n%s", name, info.Mode(), text)
		}
	}
}

func TestPassphrase(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	v := vault.New(root, "right")
	must(t, v.Set("api_key", "dummy"))
	wantSecret(t, v, "api_key", "dummy")
	all := files(t, root)
	if len(all) != 1 || !strings.Contains(all[".crypt"], `"memory_kib": 262144`) {
		t.Errorf("want only .crypt, at full cost: %v", all)
	}
	wantRefusal(t, root, "wrong", "wrong passphrase")
	wantRefusal(t, root, "", "set CELL_VAULT_PASSPHRASE")
}

func TestStoredFormats(t *testing.T) {
	t.Parallel()
	for name, passphrase := range map[string]string{"v2-aes": "", "v2-xchacha": "open sesame é", "v3": ""} {
		t.Run(name, func(t *testing.T) { // in turn: each derivation takes 256 MiB
			root := fixture(t, name)
			original, v := files(t, root), vault.New(root, passphrase)
			wantSecret(t, v, "provider:openai", "dummy-openai")
			if !cmp.Equal(original, files(t, root)) {
				t.Error("reading changed the files")
			}
			must(t, v.Set("new", "dummy-new"))
			wantSecret(t, v, "new", "dummy-new")
			wantSecret(t, v, "api_key", "dummy-shared")
			now := files(t, root)
			if !strings.Contains(now[".crypt"], `"version": 3`) || now[".key"] != original[".key"] {
				t.Errorf("want version 3 and the same .key: %v", now)
			}
			kept := now[".crypt.v2"] == original[".crypt"]
			if kept != (name != "v3") {
				t.Errorf("a copy was kept: %v", kept)
			}
		})
	}
}

func TestAVaultThatDoesNotOpenIsLeftAlone(t *testing.T) {
	t.Parallel()
	good := files(t, "testdata/v3")
	crypt, key := good["crypt"], good["key"]
	for _, c := range []struct{ name, crypt, key, passphrase, want string }{
		{"no key file", crypt, "", "", ".key is missing"},
		{"no key file for cell.cpp's", files(t, "testdata/v2-aes")["crypt"], "", "", "set CELL_VAULT_PASSPHRASE if"},
		{"short key", crypt, key[:20], "", ".key is damaged"},
		{"another key", crypt, "B" + key[1:], "", "does not open"},
		{"needless passphrase", crypt, key, "x", "unset CELL_VAULT_PASSPHRASE"},
		{"cut short", crypt[:100], key, "", "is damaged"},
		{"newer", strings.Replace(crypt, `"version": 3`, `"version": 4`, 1), key, "", "upgrade cell"},
		{
			"absurd cost", strings.Replace(crypt, `"memory_kib": 8`, `"memory_kib": 4000000000`, 1),
			key, "", "bad key parameters",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			write(t, root, ".crypt", c.crypt)
			if c.key != "" {
				write(t, root, ".key", c.key)
			}
			wantRefusal(t, root, c.passphrase, c.want)
		})
	}
}

func TestFilesSavedByAnEditorOpen(t *testing.T) {
	t.Parallel()
	root := fixture(t, "v3")
	for name, text := range files(t, root) {
		write(t, root, name, "\uFEFF"+strings.ReplaceAll(text+"\n", "\n", "\r\n"))
	}
	wantSecret(t, vault.New(root, ""), "api_key", "dummy-shared")
}

func TestConcurrentWritersAllSurvive(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if err := vault.New(root, "").Set(fmt.Sprint(i), fmt.Sprint("dummy", i)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for i := range 8 {
		wantSecret(t, vault.New(root, ""), fmt.Sprint(i), fmt.Sprint("dummy", i))
	}
}
