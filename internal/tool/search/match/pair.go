package match

import "bytes"

// indexPair returns the first i at which a[i] == x and b[i]|mask == y, or -1.
// b is at least as long as a.
func indexPair(a, b []byte, x, y, mask byte) int {
	for from := skipBlocks(a, b[:len(a)], x, y, mask); ; from++ {
		i := bytes.IndexByte(a[from:], x)
		if i < 0 {
			return -1
		}
		from += i
		if b[from]|mask == y {
			return from
		}
	}
}
