package match

import "golang.org/x/sys/cpu"

// skipBlocks returns an index before which there is no pair.
func skipBlocks(a, b []byte, x, y, mask byte) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	return skipBlocksAVX2(a, b, x, y, mask)
}

// skipBlocksAVX2 returns the index of the first pair in the whole blocks of 64
// bytes, or else where those end.
//
//go:noescape
func skipBlocksAVX2(a, b []byte, x, y, mask byte) int
