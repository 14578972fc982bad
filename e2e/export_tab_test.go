//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/browser"
)

const (
	desktopWidth = 1440
	phoneWidth   = 390
)

// exportTab is an exported page in a browser.
type exportTab struct {
	*browser.Browser
	t     *testing.T
	phone bool
}

// browseExport exports a session, and in each browser and at each width checks
// what must hold of every page, then whatever else is given.
func browseExport(t *testing.T, w *celltest.World, more ...func(exportTab)) {
	exported(w, "")
	for name, start := range map[string]func(testing.TB) *browser.Browser{
		"chromium": browser.Start, "firefox": browser.StartFirefox,
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t)
			for _, width := range []int{desktopWidth, phoneWidth} {
				t.Log("at a width of", width)
				tab := exportTab{b, t, width == phoneWidth}
				tab.Open(w.Path("out.html"), width, 800)
				tab.keep(width)
				tab.wantSkipLink()
				tab.wantChainToMatchMessages()
				tab.wantNoSidewaysScroll()
				tab.wantLinksToLand()
				tab.unfold("details")
				tab.wantNoSidewaysScroll()
				tab.wantALinkOnEveryMessage()
				for _, check := range more {
					check(tab)
				}
				if asked := tab.Requests(); len(asked) > 0 {
					t.Errorf("the page requested %q", asked)
				}
			}
		})
	}
}

// keep saves a screenshot in the folder CELL_TEST_KEEP, if that is set.
func (tab exportTab) keep(name any) {
	dir := os.Getenv("CELL_TEST_KEEP")
	if dir == "" {
		return
	}
	file := fmt.Sprintf("%s-%v.png", strings.ReplaceAll(tab.t.Name(), "/", "-"), name)
	if err := os.WriteFile(filepath.Join(dir, file), tab.Screenshot(), 0o600); err != nil {
		tab.t.Error(err)
	}
}

func (tab exportTab) unfold(selector string) { tab.each(selector, "String(e.open = true)") }

func (tab exportTab) anchor() string {
	return browser.Eval[string](tab.Browser, "() => location.hash")
}

// each returns a JavaScript expression's value for each element e that matches.
func (tab exportTab) each(selector, expression string) []string {
	tab.t.Helper()
	return browser.Eval[[]string](tab.Browser, `s => [...document.querySelectorAll(s)].map(e => `+expression+`)`, selector)
}

// shows reports whether the start of an element is in the window, with nothing over it.
func (tab exportTab) shows(selector string) bool {
	tab.t.Helper()
	return browser.Eval[bool](tab.Browser, `selector => {
		const e = document.querySelector(selector), box = e?.getBoundingClientRect();
		return !!e && e.contains(document.elementFromPoint(box.left + box.width / 2, box.top + Math.min(10, box.height / 2)));
	}`, selector)
}

func (tab exportTab) wantChainToMatchMessages() {
	links, messages := tab.each("#chain a", "e.hash"), tab.each("main .msg", `"#" + e.id`)
	if len(links) == 0 || !slices.Equal(links, messages) {
		tab.t.Errorf("the chain leads to %q, and the messages are %q", links, messages)
	}
	if ids := tab.each("[id]", "e.id"); len(slices.Compact(slices.Sorted(slices.Values(ids)))) != len(ids) {
		tab.t.Errorf("an id is used twice: %q", ids)
	}
}

func (tab exportTab) wantNoSidewaysScroll() {
	tab.t.Helper()
	if excess := tab.each("html, #chain, #teams", `String(e.scrollWidth - e.clientWidth)`); slices.ContainsFunc(excess, func(n string) bool { return n != "0" }) {
		wide := tab.each("body *", `e.scrollWidth > e.clientWidth && getComputedStyle(e).overflowX == "visible" ? e.tagName + "." + e.className : ""`)
		tab.t.Errorf("the page and the side bars scroll sideways by %s pixels; these overflow: %s", excess, strings.Fields(strings.Join(wide, " ")))
	}
}

// wantLinksToLand clicks the links within the page, whose targets may be folded
// away. On a phone, it opens the link's drawer first.
func (tab exportTab) wantLinksToLand() {
	const links = `a[href^="#"]:not(.link, .skip)`
	if tab.phone && len(tab.each("#chain summary", "e.tagName")) > 0 {
		tab.Click(`[aria-controls="chain"]`, 0)
		tab.Click("#chain summary", 0)
		if !tab.shows("#chain details[open]") {
			tab.t.Error("compacted work does not unfold in the drawer")
		}
		tab.Click(".shade", 0)
	}
	tab.unfold("#chain details")
	places := tab.each(links, `e.closest("nav")?.id ?? e.parentElement.className`)
	looks := tab.each(links, "e.className")
	for n, target := range tab.each(links, "e.hash") {
		if n >= 2 && places[n] == "chain" && places[n+1] == "chain" && looks[n] == looks[n-2] {
			continue // amid rounds that are all alike
		}
		drawer := places[n] == "chain" || places[n] == "teams"
		if places[n] == "bar" && !tab.phone {
			continue
		}
		if drawer && tab.phone {
			tab.Click(`[aria-controls="`+places[n]+`"]`, 0)
		}
		tab.Click(links, n)
		if !tab.shows(target+":target") || tab.shows(".shade") {
			tab.t.Errorf("%s does not show after a click on link %d", target, n)
		}
	}
}

func (tab exportTab) wantALinkOnEveryMessage() {
	links, messages := tab.each(".msg > .link", "e.hash"), tab.each(".msg", `"#" + e.id`)
	if !slices.Equal(links, messages) {
		tab.t.Fatalf("the links lead to %q, and the messages are %q", links, messages)
	}
	for _, n := range []int{0, len(links) / 2, len(links) - 1} {
		tab.Click(".msg > .link", n)
		if got := tab.anchor(); got != links[n] {
			tab.t.Errorf("the link of %s led to %q", links[n], got)
		}
	}
}

func (tab exportTab) wantSkipLink() {
	hidden := !tab.shows(".skip")
	tab.Press(browser.Tab)
	if !hidden || !tab.shows(".skip:focus") {
		tab.t.Fatal("the skip link does not appear with the first Tab")
	}
	tab.Press(browser.Enter)
	tab.Press(browser.Tab)
	if len(tab.each(".page :focus", "e.tagName")) != 1 {
		tab.t.Errorf("the skip link leaves the focus on %q", tab.each(":focus", "e.tagName"))
	}
}

func (tab exportTab) wantDrawerOnlyOnAPhone() {
	const button = `[aria-controls="chain"]`
	if tab.shows("#chain") == tab.phone || tab.shows(button) != tab.phone {
		tab.t.Fatalf("the chain shows: %t; its button shows: %t", tab.shows("#chain"), tab.shows(button))
	}
	if !tab.phone {
		return
	}
	before := tab.anchor()
	if tab.Click(button, 0); !tab.shows("#chain") {
		tab.t.Error("the drawer does not open")
	}
	tab.keep("drawer")
	tab.wantNoSidewaysScroll()
	tab.wantUncut("#chain .call")
	if tab.Click(".shade", 0); tab.shows("#chain") {
		tab.t.Error("the drawer does not close")
	}
	if after := tab.anchor(); after != before || after == "" {
		tab.t.Errorf("the drawer changed the anchor from %q to %q", before, after)
	}
}

func (tab exportTab) wantUncut(selector string) {
	tab.t.Helper()
	cut := tab.each(selector, `e.scrollWidth > e.clientWidth || e.innerText.includes("…") ? e.innerText : ""`)
	if len(cut) == 0 || strings.Join(cut, "") != "" {
		tab.t.Errorf("of %s, these are cut: %q", selector, cut)
	}
}

func (tab exportTab) wantImageToEnlarge() {
	width := func() float64 {
		return browser.Eval[float64](tab.Browser, `() => document.querySelector("main img").getBoundingClientRect().width`)
	}
	small, anchor := width(), tab.anchor()
	tab.Click(".zoom", 0)
	if large := width(); large < 640 || large <= small {
		tab.t.Errorf("a click took the image from %v to %v pixels", small, large)
	}
	tab.keep("image")
	tab.Click(".zoom", 0)
	if width() != small || tab.anchor() != anchor {
		tab.t.Errorf("after a second click the image has %v pixels, and the anchor is %q", width(), tab.anchor())
	}
}
