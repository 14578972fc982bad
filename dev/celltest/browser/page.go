//go:build unix

package browser

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Open loads a file afresh in a window of this size.
func (b *Browser) Open(path string, width, height int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-reduced-motion", "value": "reduce"}}}, nil)
	b.Visit((&url.URL{Scheme: "file", Path: path}).String())
}

// Visit loads a URL.
func (b *Browser) Visit(address string) {
	b.t.Helper()
	b.loaded, b.requests = false, nil
	var result struct{ ErrorText string }
	if b.call("Page.navigate", params{"url": address}, &result); result.ErrorText != "" {
		b.t.Fatalf("open %s: %s", address, result.ErrorText)
	}
	for !b.loaded {
		b.receive()
	}
	b.requests = slices.DeleteFunc(b.requests, func(asked string) bool { return asked == address })
}

// Requests returns the addresses that the page has asked for, other than data: ones.
func (b *Browser) Requests() []string {
	return slices.DeleteFunc(slices.Clone(b.requests), func(asked string) bool { return strings.HasPrefix(asked, "data:") })
}

// Eval calls a JavaScript function in the page, whatever its security policy,
// and returns the result.
func Eval[T any](b *Browser, function string, arguments ...any) (value T) {
	b.t.Helper()
	list, err := json.Marshal(append([]any{}, arguments...))
	b.check(err)
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	b.call("Runtime.evaluate", params{"expression": fmt.Sprintf("(%s)(...%s)", function, list), "returnByValue": true, "awaitPromise": true}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s\nin %s", reply.ExceptionDetails.Exception.Description, function)
	}
	b.check(json.Unmarshal(reply.Result.Value, &value))
	return value
}

// Click scrolls to a selector's nth match, from 0, and clicks it with the mouse.
// The test ends if the element is hidden or covered.
func (b *Browser) Click(selector string, n int) {
	b.t.Helper()
	at := Eval[struct{ X, Y float64 }](b, `(selector, n) => {
		const element = document.querySelectorAll(selector)[n];
		element.scrollIntoView({block: "center", behavior: "instant"});
		const box = element.getClientRects()[0];
		if (box) for (const y of [box.top + box.height / 2, box.top + 2]) {
			const x = box.left + box.width / 2;
			if (element.contains(document.elementFromPoint(x, y))) return {x, y};
		}
		throw new Error("hidden or covered: " + element.outerHTML);
	}`, selector, n)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": at.X, "y": at.Y, "button": "left", "clickCount": 1}, nil)
	}
}
