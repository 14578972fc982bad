package jail

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"cell/internal/safety/jail/gitconfig"
	"cell/internal/sys/text"
)

// A command never writes a real git config file. In its view, .git/config is a
// link to config.jail/config, a draft in memory. Git follows that link before it
// locks and renames, so it works as usual. When the command ends, the helper
// carries the harmless changes over. The link is relative, so that a copy of the
// repository has a config of its own.

const (
	maxConfig = 1 << 20
	lockWait  = time.Second
)

// draft is one command's copy of a config file.
type draft struct {
	path   string   // of the real file
	base   string   // what that held when the command started
	folder *os.File // which holds the copy
}

// drafts are those of one command.
type drafts []draft

// mount adds the drafts to the view that this thread is building. A file for
// which that fails stays read-only.
func (ds *drafts) mount(p policy) {
	for i, path := range p.Configs {
		if inside(p.Hidden, path) {
			continue
		}
		if d, err := mountDraft(path, fmt.Sprint(staging, "/link", i)); err == nil {
			*ds = append(*ds, d)
		}
	}
}

func mountDraft(path, link string) (d draft, err error) {
	dir, err := openFolder(filepath.Dir(path))
	if err != nil {
		return d, err
	}
	defer dir.Close()
	name := filepath.Base(path)
	d.path = path
	d.base, err = readConfig(dir, name)
	if err != nil {
		return d, err
	}
	_ = unix.Mkdirat(int(dir.Fd()), name+".jail", 0o755)
	point, err := openFolder(path + ".jail")
	if err != nil {
		return d, err
	}
	defer point.Close()
	if err := unix.Mount("tmpfs", byDescriptor(point), "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return d, err
	}
	d.folder, err = openFolder(path + ".jail")
	if err != nil {
		return d, err
	}
	err = errors.Join(createIn(d.folder, name, d.base), os.Symlink(name+".jail/"+name, link))
	if err == nil {
		var m mounter
		for _, t := range m.cloneWith(unix.AT_SYMLINK_NOFOLLOW, link) {
			m.attach(tree{t.fd, path})
		}
		err = m.finish()
	}
	if err != nil {
		_ = d.folder.Close()
	}
	return d, err
}

func (ds *drafts) close() {
	for _, d := range *ds {
		_ = d.folder.Close()
	}
}

// settle keeps what it may of a command that has ended, and tells stderr of the
// rest. It returns the command's exit code, which is not 0 if something was lost.
func (ds *drafts) settle(p policy, code int, stderr io.Writer) int {
	for _, d := range *ds {
		_ = d.folder.Chmod(0o555) // so that git fails in a process that was left running
		if p.discards(d.path) {
			continue
		}
		if err := d.keep(); err != nil {
			fmt.Fprintf(stderr, "cell: not kept in %s: %v\n", d.path, err)
			code = max(code, 1)
		}
	}
	return code
}

func (d draft) edited() bool {
	content, err := readConfig(d.folder, filepath.Base(d.path))
	return err != nil || content != d.base
}

func (d draft) keep() error {
	name := filepath.Base(d.path)
	edited, err := readConfig(d.folder, name)
	if err != nil || edited == d.base {
		return err
	}
	dir, err := openFolder(filepath.Dir(d.path))
	if err != nil {
		return err
	}
	defer dir.Close()
	lock, err := lockConfig(dir, name+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	defer func() { _ = unix.Unlinkat(int(dir.Fd()), name+".lock", 0) }()
	current, err := readConfig(dir, name)
	if err != nil {
		return err
	}
	merged, refused, err := gitconfig.Merge(d.base, edited, current)
	if err == nil && merged != current {
		err = overwrite(dir, name, lock, current, merged)
	}
	if err == nil && len(refused) > 0 {
		err = fmt.Errorf("%s. The jail keeps only settings that cannot make git run a program, such as remotes, "+
			"tracking branches and user.name; git -c sets any key for one command",
			text.Excerpt(fmt.Sprintf("%q", refused), 2000))
	}
	return err
}

// lockConfig takes git's own lock.
func lockConfig(dir *os.File, name string) (*os.File, error) {
	deadline := time.Now().Add(lockWait)
	for {
		lock, err := openIn(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
		if !errors.Is(err, unix.EEXIST) || time.Now().After(deadline) {
			return lock, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// overwrite changes the file in place: a rename would take away the mounts that
// guard it from the commands still running. The file is cut and then extended, so
// it never holds a mix of both texts. Meanwhile the lock file holds all of the new one.
func overwrite(dir *os.File, name string, lock *os.File, current, merged string) error {
	file, err := openIn(dir, name, unix.O_WRONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := lock.WriteString(merged); err != nil {
		return err
	}
	same := 0
	for line := range strings.Lines(current) {
		if !strings.HasPrefix(merged[same:], line) {
			break
		}
		same += len(line)
	}
	put := func(content string) error {
		if err := file.Truncate(int64(same)); err != nil {
			return err
		}
		_, err := file.WriteAt([]byte(content[same:]), int64(same))
		return err
	}
	if err := put(merged); err != nil {
		return errors.Join(err, put(current))
	}
	return file.Sync()
}

// openFolder follows no link, since a running command could have put one on the way.
func openFolder(path string) (*os.File, error) {
	how := unix.OpenHow{Flags: unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func byDescriptor(f *os.File) string { return fmt.Sprint("/proc/thread-self/fd/", f.Fd()) }

// openIn creates a file read-only. Git replaces a draft all the same, and a plain write to it fails at once.
func openIn(dir *os.File, name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(int(dir.Fd()), name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o400)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}

func createIn(dir *os.File, name, content string) error {
	file, err := openIn(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

func readConfig(dir *os.File, name string) (string, error) {
	file, err := openIn(dir, name, unix.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return "", err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink != 1 || stat.Size > maxConfig {
		return "", errors.New("it is not a plain file of at most 1 MiB, with one name")
	}
	data, err := io.ReadAll(io.LimitReader(file, maxConfig))
	return string(data), err
}
