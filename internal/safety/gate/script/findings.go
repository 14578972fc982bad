package script

import "cmp"

// findings is the script as far as it has been read, and the work that this took.
type findings struct {
	Script
	work int
}

func (f *findings) opaque(why string) { f.Opaque = cmp.Or(f.Opaque, why) }

// giveUp stops reading a line that is past a limit.
func (f *findings) giveUp(err error) {
	f.Err, f.unread = cmp.Or(f.Err, err), true
	f.opaque(err.Error())
}

// spend counts bytes of work, and reports whether reading may go on.
func (f *findings) spend(bytes int) bool {
	f.work += bytes
	if f.work > maxWork {
		f.giveUp(errTooLarge)
	}
	return f.Err == nil
}
