package snapshot

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// addSystem opens the file, since only then does Windows give its number, its links and its
// time of change. The time of birth cannot stand in for the number: files made together share it.
func (info *Info) addSystem(path string, sys any) {
	info.Changed, info.Links = info.Modified, 1
	info.ID.Born = sys.(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()

	file, err := openAttributes(path)
	if err != nil {
		return
	}
	defer windows.CloseHandle(file)
	var found windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(file, &found) == nil {
		info.ID.Inode = uint64(found.FileIndexHigh)<<32 | uint64(found.FileIndexLow)
		info.Links, info.Device = uint64(found.NumberOfLinks), uint64(found.VolumeSerialNumber)
	}
	var basic struct { // FILE_BASIC_INFO
		_       [3]int64
		changed windows.Filetime
		_       int64
	}
	err = windows.GetFileInformationByHandleEx(file, windows.FileBasicInfo,
		(*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	if err == nil && basic.changed != (windows.Filetime{}) { // FAT keeps none
		info.Changed = basic.changed.Nanoseconds()
	}
}

// openAttributes opens a file, folder or link in a way that holds up no other program.
func openAttributes(path string) (windows.Handle, error) {
	if !strings.HasPrefix(path, `\\`) && filepath.IsAbs(path) {
		path = `\\?\` + filepath.Clean(path) // which lifts the limit of 260 characters
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
}

func openFile(path string) (*os.File, error) { return os.Open(path) }
