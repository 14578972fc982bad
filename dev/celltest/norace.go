//go:build !race

package celltest

// Race says that cell is built with the race detector, which multiplies its memory.
const Race = false
