//go:build unix

package browser

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"cell/dev/celltest"
)

// chromium speaks the DevTools protocol over a pair of pipes.
type chromium struct {
	*process
	commands *os.File
	replies  *os.File
	reader   *bufio.Reader
	lastID   int
	session  string
	loaded   bool
}

// Start starts Chromium, which ends with the test.
func Start(t testing.TB) *Browser {
	t.Helper()
	program := celltest.Need(t, "chromium")
	b := &chromium{process: newProcess(t)}
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+b.home,
		"--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	in, commands, err := os.Pipe()
	b.check(err)
	replies, out, err := os.Pipe()
	b.check(err)
	b.commands, b.replies, b.reader = commands, replies, bufio.NewReader(replies)

	t.Cleanup(func() { closeAll(commands, replies) })
	cmd.ExtraFiles = []*os.File{in, out}
	b.start(cmd)
	closeAll(in, out)

	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Page.enable", nil, nil)
	b.call("Network.enable", nil, nil)
	b.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	return &Browser{b.process, b}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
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
func (b *chromium) call(method string, arguments params, result any) {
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
func (b *chromium) receive() (m message) {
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

func (b *chromium) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride",
		params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *chromium) navigate(address string) {
	b.t.Helper()
	b.loaded = false
	var result struct{ ErrorText string }
	b.call("Page.navigate", params{"url": address}, &result)
	if result.ErrorText != "" {
		b.t.Fatalf("open %s: %s", address, result.ErrorText)
	}
	for !b.loaded {
		b.receive()
	}
}

func (b *chromium) evaluate(expression string) (value, exception string) {
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	b.call("Runtime.evaluate", params{"expression": expression, "awaitPromise": true}, &reply)
	if reply.ExceptionDetails != nil {
		return "", reply.ExceptionDetails.Exception.Description
	}
	b.check(json.Unmarshal(reply.Result.Value, &value))
	return value, ""
}

func (b *chromium) click(x, y int) {
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
	}
}

func (b *chromium) press(key Key) {
	for _, event := range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", params{"type": event, "key": key.name, "windowsVirtualKeyCode": key.code}, nil)
	}
}

func (b *chromium) screenshot() []byte {
	var reply struct{ Data []byte }
	b.call("Page.captureScreenshot", nil, &reply)
	return reply.Data
}
