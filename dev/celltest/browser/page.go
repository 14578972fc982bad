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
	b.driver.resize(width, height)
	b.Visit("about:blank")
	b.Visit((&url.URL{Scheme: "file", Path: path}).String())
}

// Visit loads a URL.
func (b *Browser) Visit(address string) {
	b.t.Helper()
	b.requests = nil
	b.driver.navigate(address)
	b.requests = slices.DeleteFunc(b.requests, func(asked string) bool { return asked == address })
}

// Requests returns the addresses that the page has asked for, other than data: ones.
func (b *Browser) Requests() []string {
	inline := func(asked string) bool { return strings.HasPrefix(asked, "data:") }
	return slices.DeleteFunc(slices.Clone(b.requests), inline)
}

// Eval calls a JavaScript function in the page, whatever its security policy,
// and returns the result.
func Eval[T any](b *Browser, function string, arguments ...any) (value T) {
	b.t.Helper()
	list, err := json.Marshal(append([]any{}, arguments...))
	b.check(err)
	expression := fmt.Sprintf("Promise.resolve((%s)(...%s)).then(JSON.stringify)", function, list)
	encoded, exception := b.driver.evaluate(expression)
	if exception != "" {
		b.t.Fatalf("%s\nin %s", exception, function)
	}
	b.check(json.Unmarshal([]byte(encoded), &value))
	return value
}

// Click scrolls to a selector's nth match, from 0, and clicks it with the mouse.
// The test ends if the element is hidden or covered.
func (b *Browser) Click(selector string, n int) {
	b.t.Helper()
	at := Eval[struct{ X, Y int }](b, `(selector, n) => {
		const element = document.querySelectorAll(selector)[n];
		element.scrollIntoView({block: "center", behavior: "instant"});
		const box = element.getClientRects()[0];
		if (box) for (const y of [box.top + box.height / 2, box.top + 2].map(Math.round)) {
			const x = Math.round(box.left + box.width / 2);
			if (element.contains(document.elementFromPoint(x, y))) return {x, y};
		}
		throw new Error("hidden or covered: " + element.outerHTML);
	}`, selector, n)
	b.driver.click(at.X, at.Y)
}

// Key is a key, as each protocol names it.
type Key struct {
	name      string
	code      int
	webDriver string
}

// The keys.
var (
	Tab   = Key{"Tab", 9, "\uE004"}
	Enter = Key{"Enter", 13, "\uE006"}
)

// Press presses a key and lets it go.
func (b *Browser) Press(key Key) { b.driver.press(key) }

// Screenshot returns what the window shows, as a PNG.
func (b *Browser) Screenshot() []byte { return b.driver.screenshot() }
