//go:build !linux

package files

import "os"

// newScratch makes a temporary file in dir. Only Linux can keep it out of sight until it is whole.
func newScratch(dir, pattern string) (*os.File, error) { return os.CreateTemp(dir, pattern) }

func reveal(*os.File) error { return nil }
