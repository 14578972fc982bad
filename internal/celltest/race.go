//go:build race

package celltest

const race = true
