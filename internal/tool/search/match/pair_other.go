//go:build !amd64

package match

// skipBlocks skips nothing: only amd64 has a vector search for pairs.
func skipBlocks(_, _ []byte, _, _, _ byte) int { return 0 }
