package gitstate

import "os"

func stampOf(path string) stamp {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}
	}
	modified := info.ModTime().UnixNano()
	return stamp{modified: modified, changed: modified, size: info.Size()}
}

// claim always succeeds, since Windows cannot lock a folder.
func claim(*os.File) bool { return true }
