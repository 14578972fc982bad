package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// treeName is where in staging the helper attaches a lasting overlay a second time, for cell.
const treeName = "tree"

// lastingOverlay is an overlay in the helper's own mount namespace, from which every
// command's view is copied. Its methods run in the helper, and do nothing on nil.
type lastingOverlay struct {
	Root, Layer []byte // bytes, since a path need not be UTF-8
}

// mount covers the root. The mount is volatile: it never waits for the disk.
func (o *lastingOverlay) mount() error {
	if o == nil {
		return nil
	}
	root, layer := string(o.Root), string(o.Layer)
	if err := prepareLayer(root, layer); err != nil {
		return err
	}
	if err := mountOverlay(root, layer, "userxattr,volatile"); err != nil {
		return fmt.Errorf("mount an overlay with its layer in %s: %w", layer, err)
	}
	var stat unix.Statfs_t
	if err := unix.Statfs(root, &stat); err != nil {
		return err
	}
	if stat.Flags&unix.ST_RDONLY != 0 { // which is how the kernel takes a work folder that it cannot use
		return fmt.Errorf("an overlay cannot write to %s", layer)
	}
	// The kernel makes these with no permissions, which would keep their owner from deleting the layer.
	for _, dir := range []string{"/work/work", "/work/work/incompat", "/work/work/incompat/volatile"} {
		_ = os.Chmod(layer+dir, 0o700)
	}
	return nil
}

// prepareLayer makes a new layer, or one that was mounted before, ready to mount.
func prepareLayer(root, layer string) error {
	if err := os.MkdirAll(layer+"/work", 0o700); err != nil {
		return err
	}
	if err := lockLayer(layer); err != nil {
		return err
	}
	if err := unix.Setxattr(layer+"/work", "user.cell", []byte("y"), 0); err != nil {
		return fmt.Errorf("%s cannot store the attributes that mark a removed folder: %w", layer, err)
	}
	// A volatile mount leaves this marker, which forbids the next.
	if err := os.RemoveAll(layer + "/work/work/incompat"); err != nil {
		return err
	}
	return makeUpper(root, layer)
}

// lockLayer keeps other helpers from the layer until this one exits. It waits for one that is ending.
func lockLayer(layer string) error {
	fd, err := unix.Open(layer, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: layer, Err: err}
	}
	deadline := time.Now().Add(closeTime)
	for {
		err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return os.NewSyscallError("flock", err)
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the layer %s is in use", layer)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// makeUpper makes the folder that takes the writes, if it is missing. An overlay shows its mode as that of dir.
func makeUpper(dir, layer string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	err = os.Mkdir(layer+"/upper", 0o700)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.Chmod(layer+"/upper", info.Mode())
}

// mountOverlay sends the writes to dir into layer, which has the folders upper and work.
func mountOverlay(dir, layer, options string) error {
	for option, path := range map[string]string{"lowerdir": dir, "upperdir": layer + "/upper", "workdir": layer + "/work"} {
		folder, err := os.Open(path) // named by descriptor, as options cannot hold every path
		if err != nil {
			return err
		}
		defer folder.Close()
		options += "," + option + "=" + byDescriptor(folder)
	}
	return unix.Mount("overlay", dir, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
}

// attachTree shows the overlay in staging too, where no command sees it.
func (o *lastingOverlay) attachTree() error {
	if o == nil {
		return nil
	}
	if err := os.Mkdir(staging+"/"+treeName, 0o700); err != nil {
		return err
	}
	return os.NewSyscallError("mount", unix.Mount(string(o.Root), staging+"/"+treeName, "", unix.MS_BIND, ""))
}

// unmount does not leave it to the end of the namespace, which a process that cell
// is just starting may hold open for a moment longer.
func (o *lastingOverlay) unmount() {
	if o != nil {
		_ = unix.Unmount(staging+"/"+treeName, unix.MNT_DETACH)
		_ = unix.Unmount(string(o.Root), unix.MNT_DETACH)
	}
}

func openStaging() (*os.File, error) { return os.Open(staging) }
