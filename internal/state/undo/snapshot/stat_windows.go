package snapshot

import (
	"os"
	"syscall"
)

// Windows gives a file's number only to those who open it, so its time of birth
// has to tell it apart.
func (info *Info) addSystem(sys any) {
	info.Changed, info.Links = info.Modified, 1
	info.ID.Born = sys.(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
}

func openFile(path string) (*os.File, error) { return os.Open(path) }
