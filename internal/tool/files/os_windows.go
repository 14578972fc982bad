package files

import (
	"io/fs"
	"os"
	"syscall"
)

const openFlags = 0

func hardLinked(f *os.File, _ fs.FileInfo) bool {
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// copyOwner does nothing: a new file inherits its folder's access list.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
