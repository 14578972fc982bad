package snapshot

import "syscall"

func (info *Info) addSystem(_ string, sys any) {
	st := sys.(*syscall.Stat_t)
	info.Changed, info.Links, info.Device = st.Ctimespec.Nano(), uint64(st.Nlink), uint64(st.Dev)
	info.ID = ID{Inode: st.Ino, Born: st.Birthtimespec.Nano()}
}
