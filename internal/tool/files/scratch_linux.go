package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// newScratch is [os.CreateTemp], except that the file does not show in dir until reveal is called,
// so a crash before then leaves nothing. Where the file system cannot do that, it shows at once.
func newScratch(dir, pattern string) (*os.File, error) {
	fd, err := unix.Open(dir, unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return os.CreateTemp(dir, pattern)
	}
	f := os.NewFile(uintptr(fd), filepath.Join(dir, strings.Replace(pattern, "*", rand.Text(), 1)))
	if _, err := os.Stat(descriptorPath(f)); err != nil { // reveal needs /proc
		f.Close()
		return os.CreateTemp(dir, pattern)
	}
	return f, nil
}

// reveal makes a file from newScratch show under its name.
func reveal(f *os.File) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &stat); err != nil || stat.Nlink > 0 {
		return err
	}
	if unix.Linkat(unix.AT_FDCWD, descriptorPath(f), unix.AT_FDCWD, f.Name(), unix.AT_SYMLINK_FOLLOW) == nil {
		return nil
	}
	return revealCopy(f) // an AppArmor profile may refuse to link a file that has no name
}

// revealCopy makes a file under f's name, with its content, owner and mode.
func revealCopy(f *os.File) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	named, err := os.OpenFile(f.Name(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(named, io.NewSectionReader(f, 0, info.Size()))
	return errors.Join(err, copyOwner(named, info), named.Chmod(info.Mode()), named.Sync(), named.Close())
}

func descriptorPath(f *os.File) string { return fmt.Sprint("/proc/self/fd/", f.Fd()) }
