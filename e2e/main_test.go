// Package e2e tests cell as people use it: through the real binary, in a world
// made by [celltest.New]. It has no TestMain, since the first test that needs
// the binary builds it.
package e2e
