package match

import "testing"

func TestIndexPairAtEveryPlace(t *testing.T) {
	t.Parallel()
	for size := range 200 {
		for at := range size + 1 {
			// Each half of the pair also occurs alone, and the last place is out of range.
			a, b := make([]byte, size+1), make([]byte, size+1)
			for i := range a {
				a[i], b[i] = "\xe9-"[i%2], "-y"[i%2]
			}
			a[at], b[at] = 0xe9, 'Y'
			want := at
			if at == size {
				want = -1
			}
			if got := indexPair(a[:size], b, 0xe9, 'y', 0x20); got != want {
				t.Fatalf("%d bytes: got %d, want %d", size, got, want)
			}
			if got := indexPair(a[:size], b, 0xe9, 'y', 0); got != -1 {
				t.Fatalf("%d bytes: found the wrong case at %d", size, got)
			}
		}
	}
}
