//go:build unix

package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/net/websocket"
)

// firefox speaks WebDriver BiDi over a WebSocket on the loopback address.
type firefox struct {
	*process
	socket *websocket.Conn
	lastID int
	tab    string
}

// preferences keep Firefox off the network, and let a headless window have the focus.
const preferences = `
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("focusmanager.testmode", true);
`

// StartFirefox starts Firefox, which ends with the test. Without one on PATH the
// test is skipped, even with CELL_TEST_REQUIRE=1: CI does not install it.
func StartFirefox(t testing.TB) *Browser {
	t.Helper()
	program, err := exec.LookPath("firefox-esr")
	if err != nil {
		program, err = exec.LookPath("firefox")
	}
	if err != nil {
		t.Skip("needs firefox-esr or firefox on PATH")
	}
	const origin = "http://127.0.0.1"
	f := &firefox{process: newProcess(t)}
	f.check(os.WriteFile(filepath.Join(f.home, "user.js"), []byte(preferences), 0o600))
	f.start(exec.Command(program, "--headless", "--no-remote", "--profile", f.home,
		"--remote-debugging-port", "0", "--remote-allow-origins", origin, "about:blank"))
	f.socket, err = websocket.Dial(fmt.Sprintf("ws://127.0.0.1:%d/session", f.port()), "", origin)
	f.check(err)
	t.Cleanup(func() { _ = f.socket.Close() })

	f.call("session.new", params{"capabilities": params{}}, nil)
	var created struct{ Context string }
	f.call("browsingContext.create", params{"type": "tab"}, &created)
	f.tab = created.Context
	f.call("session.subscribe", params{"events": []string{"network.beforeRequestSent"}, "contexts": []string{f.tab}}, nil)
	return &Browser{f.process, f}
}

// port waits for Firefox to say where it listens.
func (f *firefox) port() int {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		var server struct {
			Port int `json:"ws_port"`
		}
		data, err := os.ReadFile(filepath.Join(f.home, "WebDriverBiDiServer.json"))
		if err == nil && json.Unmarshal(data, &server) == nil {
			return server.Port
		}
	}
	f.check(errors.New("it did not start to listen"))
	return 0
}

// call runs a command, and decodes its result unless that is nil.
func (f *firefox) call(method string, arguments params, result any) {
	f.t.Helper()
	f.lastID++
	f.check(f.socket.SetDeadline(time.Now().Add(patience)))
	f.check(websocket.JSON.Send(f.socket, params{"id": f.lastID, "method": method, "params": arguments}))
	for {
		var m struct {
			ID                     int
			Result                 json.RawMessage
			Error, Message, Method string
			Params                 struct{ Request struct{ URL string } }
		}
		f.check(websocket.JSON.Receive(f.socket, &m))
		switch {
		case m.Method == "network.beforeRequestSent":
			f.requests = append(f.requests, m.Params.Request.URL)
		case m.Error != "":
			f.t.Fatalf("%s: %s: %s", method, m.Error, m.Message)
		case m.ID == f.lastID:
			if result != nil {
				f.check(json.Unmarshal(m.Result, result))
			}
			return
		}
	}
}

func (f *firefox) resize(width, height int) {
	f.call("browsingContext.setViewport",
		params{"context": f.tab, "viewport": params{"width": width, "height": height}}, nil)
}

func (f *firefox) navigate(address string) {
	f.call("browsingContext.navigate", params{"context": f.tab, "url": address, "wait": "complete"}, nil)
}

func (f *firefox) evaluate(expression string) (value, exception string) {
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails struct{ Text string }
	}
	f.call("script.evaluate",
		params{"expression": expression, "target": params{"context": f.tab}, "awaitPromise": true}, &reply)
	return reply.Result.Value, reply.ExceptionDetails.Text
}

func (f *firefox) click(x, y int) {
	f.perform("pointer", params{"type": "pointerMove", "x": x, "y": y},
		params{"type": "pointerDown", "button": 0}, params{"type": "pointerUp", "button": 0})
}

func (f *firefox) press(key Key) {
	f.perform("key", params{"type": "keyDown", "value": key.webDriver}, params{"type": "keyUp", "value": key.webDriver})
}

func (f *firefox) perform(device string, actions ...params) {
	source := params{"type": device, "id": device, "actions": actions}
	f.call("input.performActions", params{"context": f.tab, "actions": []params{source}}, nil)
}

func (f *firefox) screenshot() []byte {
	var reply struct{ Data []byte }
	f.call("browsingContext.captureScreenshot", params{"context": f.tab}, &reply)
	return reply.Data
}
