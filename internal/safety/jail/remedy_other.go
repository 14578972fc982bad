//go:build !linux

package jail

// explain says why a level does not hold here.
func explain(_ Level, err error) string { return err.Error() }
