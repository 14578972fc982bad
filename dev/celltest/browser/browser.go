//go:build unix

// Package browser drives a headless Chromium for tests, by the DevTools
// protocol over a pair of pipes.
package browser

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"cell/dev/celltest"
)

// patience is how long the browser may take over one command.
const patience = time.Minute

// Browser has one tab. It belongs to the goroutine of the test that started it.
type Browser struct {
	t        testing.TB
	commands *os.File
	replies  *os.File
	reader   *bufio.Reader
	log      string // the file with Chromium's stderr
	lastID   int
	session  string
	loaded   bool
	requests []string
}

// params are the arguments of a command, which differ for each method.
type params map[string]any

// Start starts Chromium, which ends with the test.
func Start(t testing.TB) *Browser {
	t.Helper()
	program := celltest.Need(t, "chromium")
	home, err := os.MkdirTemp("", "browser") // the test's own folder may be too long a path for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+home,
		"--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	b := &Browser{t: t, log: home + "/stderr"}
	log, err := os.Create(b.log)
	b.check(err)
	in, commands, err := os.Pipe()
	b.check(err)
	replies, out, err := os.Pipe()
	b.check(err)
	b.commands, b.replies, b.reader = commands, replies, bufio.NewReader(replies)

	cmd.Env = append(os.Environ(), "HOME="+home, "TMPDIR="+home)
	cmd.Stderr, cmd.ExtraFiles = log, []*os.File{in, out}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err = cmd.Start()
	closeAll(log, in, out)
	b.check(err)
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		closeAll(commands, replies)
	})

	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Page.enable", nil, nil)
	b.call("Network.enable", nil, nil)
	return b
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func (b *Browser) check(err error) {
	b.t.Helper()
	if err != nil {
		log, _ := os.ReadFile(b.log)
		b.t.Fatalf("chromium: %v\n%s", err, log)
	}
}

// message is the reply to a command, or an event.
type message struct {
	ID     int
	Result json.RawMessage
	Error  *struct{ Message string }
	Method string
	Params struct{ Request struct{ URL string } }
}

// call runs a command, and decodes its result unless that is nil.
func (b *Browser) call(method string, arguments params, result any) {
	b.t.Helper()
	b.lastID++
	command, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{b.lastID, b.session, method, arguments})
	b.check(err)
	_, err = b.commands.Write(append(command, 0))
	b.check(err)

	m := b.receive()
	for m.ID != b.lastID {
		m = b.receive()
	}
	if m.Error != nil {
		b.t.Fatalf("%s: %s", method, m.Error.Message)
	}
	if result != nil {
		b.check(json.Unmarshal(m.Result, result))
	}
}

// receive reads the next message, and notes what an event tells.
func (b *Browser) receive() (m message) {
	b.t.Helper()
	b.check(b.replies.SetReadDeadline(time.Now().Add(patience)))
	data, err := b.reader.ReadBytes(0)
	b.check(err)
	b.check(json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		b.requests = append(b.requests, m.Params.Request.URL)
	}
	return m
}
