//go:build unix

package store

func isBusy(error) bool { return false }
