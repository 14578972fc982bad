package match

// indexPair returns the first i at which a[i] == x and b[i]|mask == y, or -1.
// b is at least as long as a.
func indexPair(a, b []byte, x, y, mask byte) int {
	from := skipBlocks(a, b[:len(a)], x, y, mask)
	for i := from; i < len(a); i++ {
		if a[i] == x && b[i]|mask == y {
			return i
		}
	}
	return -1
}

// skipBlocks returns the index of the first pair in the whole blocks of 32
// bytes, or else where those end. It needs only SSE2, which every amd64 has.
//
//go:noescape
func skipBlocks(a, b []byte, x, y, mask byte) int
