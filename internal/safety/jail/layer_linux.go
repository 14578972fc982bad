package jail

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// layerNeedsDisk reports whether the throw-away layer cannot be in memory. An overlay in a user namespace
// marks a removed folder with a user.* attribute, which tmpfs stores only from Linux 6.6. Without
// the mark, removing or remaking a folder fails with an I/O error.
func (p policy) layerNeedsDisk() bool {
	var system unix.Utsname
	return p.Scratch && unix.Uname(&system) == nil && lacksTmpfsAttributes(unix.ByteSliceToString(system.Release[:]))
}

func lacksTmpfsAttributes(release string) bool {
	var major, minor int
	_, err := fmt.Sscanf(release, "%d.%d", &major, &minor)
	return err == nil && (major < 6 || major == 6 && minor < 6)
}

// makeLayerFolder makes a folder that can store user.* attributes, among the temporary files or the caches.
// It returns "" if there is no such place.
func (p policy) makeLayerFolder() string {
	for _, parent := range append([]string{"/tmp"}, p.Writable...) {
		if inside(p.Work, parent) || !inside(p.Writable, parent) {
			continue
		}
		dir, err := os.MkdirTemp(parent, "cell-layer-")
		if err != nil {
			continue
		}
		if unix.Setxattr(dir, "user.cell", []byte("y"), 0) == nil {
			return dir
		}
		_ = os.Remove(dir)
	}
	return ""
}
