package jail

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"

	"cell/internal/sys/proc"
)

// Cell calls its helper by sending descriptors over the control socket: a new
// socket for this call alone, then the command's stdout, stderr and stdin if it
// has any. The request and its replies are JSON on the call's socket.

// request has one of its fields set.
type request struct {
	Setup *setup
	Start *command
	Kill  int  // a command's ID
	Keep  int  // a command's ID
	Leave bool // end all but the kept commands, and stay for those

	Ping      bool
	Tree      bool // send the descriptors by which cell reaches the lasting overlay
	Socket    *socketRequest
	Listening int // a command's ID
	Discarded int // a command's ID
}

// setup is the first request.
type setup struct {
	Level   Level
	Network bool
	Policy  policy
	Overlay *lastingOverlay
}

type command struct {
	Dir, Argv, Env rawStrings
	Policy         policy
	Terminal       bool
}

// reply answers a request. Start gets a second one when the command ends.
type reply struct {
	ID, Code int
	Alive    bool // something is left of a kept command, or one asked for Discarded still runs
	Error    string

	Addresses []netip.AddrPort // that a command listens on
	Discarded proc.Discarded   `json:",omitzero"`
}

type call struct {
	socket *os.File
	*json.Decoder
}

func newCall(socket *os.File) call { return call{socket, json.NewDecoder(socket)} }

var errHelperGone = errors.New("the jail's helper process has ended")

// socketPair returns two connected sockets. They are non-blocking, so that a waiting
// call does not occupy a thread.
func socketPair(kind int) (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(fds[0]), "jail"), os.NewFile(uintptr(fds[1]), "jail"), nil
}

// unixConn takes over a socket.
func unixConn(socket *os.File) (*net.UnixConn, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// dial sends a request. The caller closes the call's socket.
func dial(control *net.UnixConn, r request, files ...*os.File) (call, error) {
	ours, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return call{}, err
	}
	fds := []int{int(theirs.Fd())}
	for _, f := range files {
		fds = append(fds, int(f.Fd()))
	}
	_, _, err = control.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil)
	_ = theirs.Close()
	if err != nil || json.NewEncoder(ours).Encode(r) != nil {
		_ = ours.Close()
		return call{}, errHelperGone
	}
	return newCall(ours), nil
}

// accept returns the next call and the files that came with it.
func accept(control *net.UnixConn) (call, []*os.File, error) {
	files, err := receive(control)
	if err != nil {
		return call{}, nil, err
	}
	return newCall(files[0]), files[1:], nil
}

// receive returns the files of the next message.
func receive(control *net.UnixConn) ([]*os.File, error) {
	oob := make([]byte, unix.CmsgSpace(4*4))
	_, n, _, _, err := control.ReadMsgUnix(make([]byte, 1), oob)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(oob[:n])
	if err != nil || len(messages) != 1 {
		return nil, io.EOF
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	var files []*os.File
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "jail"))
	}
	return files, nil
}

// fetch makes a call with a second channel, over which the helper sends descriptors back.
func fetch(control *net.UnixConn, r request) ([]*os.File, error) {
	ours, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	back, err := unixConn(ours)
	if err != nil {
		return nil, err
	}
	defer back.Close()
	c, err := dial(control, r, theirs)
	if err != nil {
		return nil, err
	}
	defer c.socket.Close()
	if _, err := c.await(); err != nil {
		return nil, err
	}
	return receive(back)
}

// sendBack is the helper's side of [fetch]. It sends what each function opens.
func sendBack(channel *os.File, openers ...func() (*os.File, error)) error {
	back, err := unixConn(channel)
	if err != nil {
		return err
	}
	defer back.Close()
	var fds []int
	for _, open := range openers {
		file, err := open()
		if err != nil {
			return err
		}
		defer file.Close()
		fds = append(fds, int(file.Fd()))
	}
	_, _, err = back.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil)
	return err
}

func (c call) answer(r reply, err error) {
	if err != nil {
		r.Error = err.Error()
	}
	_ = json.NewEncoder(c.socket).Encode(r) // if cell is gone, the control socket says so
}

func (c call) await() (r reply, err error) {
	if c.Decode(&r) != nil {
		return r, errHelperGone
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}
