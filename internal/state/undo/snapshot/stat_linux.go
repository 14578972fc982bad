package snapshot

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// folder is open, so that its entries are looked up by name alone. That is most
// of what makes a scan quicker than git status.
type folder struct {
	fd   int
	file *os.File // set once its names are read, and then owns fd
}

func openFolder(path string) (*folder, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	return &folder{fd: fd}, err
}

func (f *folder) names(most int) ([]string, error) {
	f.file = os.NewFile(uintptr(f.fd), "")
	return readNames(f.file, most)
}

func (f *folder) stat(name string) (Info, error) { return statAt(f.fd, name) }

func (f *folder) close() {
	if f.file != nil {
		f.file.Close()
	} else {
		unix.Close(f.fd)
	}
}

func lstat(path string) (Info, error) { return statAt(unix.AT_FDCWD, path) }

func statAt(dir int, name string) (Info, error) {
	var st unix.Statx_t
	const flags = unix.AT_SYMLINK_NOFOLLOW | unix.AT_NO_AUTOMOUNT
	if err := unix.Statx(dir, name, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &st); err != nil {
		return Info{}, err
	}
	nanos := func(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
	info := Info{
		Mode: fileMode(st.Mode), Size: int64(st.Size), Modified: nanos(st.Mtime), Changed: nanos(st.Ctime),
		ID: ID{Inode: st.Ino}, Links: uint64(st.Nlink), Device: unix.Mkdev(st.Dev_major, st.Dev_minor),
	}
	if st.Mask&unix.STATX_BTIME != 0 {
		info.ID.Born = nanos(st.Btime)
	}
	return info, nil
}

func fileMode(raw uint16) fs.FileMode {
	mode := fs.FileMode(raw) & fs.ModePerm
	switch raw & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	if raw&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if raw&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if raw&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}
