package store_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"cell/internal/sys/store"
)

func TestReadRegular(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, content := range map[string]string{"empty": "", "full": "1234", "over": "12345"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		name, want string
		err        error
	}{
		{"empty", "", nil},
		{"full", "1234", nil},
		{"over", "", store.ErrUnfit},
		{".", "", store.ErrUnfit},
		{"missing", "", fs.ErrNotExist},
	} {
		if got, err := store.ReadRegular(filepath.Join(dir, c.name), 4); string(got) != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", c.name, got, err, c.want, c.err)
		}
	}
}
