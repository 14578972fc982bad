//go:build unix

package workspace

import "path/filepath"

func join(dir, name string) string { return filepath.Join(dir, name) }

func plainPath(path string) (string, error) { return path, nil }

func checkNames(_, _ string) error { return nil }
