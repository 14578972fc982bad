//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/browser"
	"cell/internal/model/llm/llmtest"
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

// browseExport exports a session, and at each width checks what must hold of
// every page, then whatever else is given.
func browseExport(t *testing.T, w *celltest.World, more ...func(exportTab)) {
	exported(w, "")
	for _, width := range []int{desktopWidth, phoneWidth} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			tab := exportTab{browser.Start(t), t, width == phoneWidth}
			tab.Open(w.Path("out.html"), width, 800)
			tab.wantChainToMatchMessages()
			tab.wantNoSidewaysScroll()
			tab.wantLinksToLand()
			browser.Eval[int](tab.Browser, `() => [...document.querySelectorAll("details")].map(d => d.open = true).length`)
			tab.wantNoSidewaysScroll()
			for _, check := range more {
				check(tab)
			}
			if asked := tab.Requests(); len(asked) > 0 {
				t.Errorf("the page requested %q", asked)
			}
		})
	}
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

// wantLinksToLand clicks every link within the page. On a phone, it opens the link's drawer first.
func (tab exportTab) wantLinksToLand() {
	const links = `a[href^="#"]:not(.shade)`
	places := tab.each(links, `e.closest("nav")?.id ?? ""`)
	for n, target := range tab.each(links, "e.hash") {
		drawer := places[n] == "chain" || places[n] == "teams"
		if places[n] == "bar" && !tab.phone {
			continue
		}
		if drawer && tab.phone {
			tab.Click(`.bar a[href="#`+places[n]+`"]`, 0)
		}
		tab.Click(links, n)
		if !tab.shows(target + ":target") {
			tab.t.Errorf("%s does not show after a click on link %d", target, n)
		}
	}
}

func (tab exportTab) wantDrawerOnlyOnAPhone() {
	if tab.shows("#chain") == tab.phone || tab.shows(".bar") != tab.phone {
		tab.t.Fatalf("the chain shows: %t; the bottom bar shows: %t", tab.shows("#chain"), tab.shows(".bar"))
	}
	if !tab.phone {
		return
	}
	if tab.Click(`.bar a[href="#chain"]`, 0); !tab.shows("#chain") {
		tab.t.Error("the drawer does not open")
	}
	tab.wantNoSidewaysScroll()
	if tab.Click(".shade", 0); tab.shows("#chain") {
		tab.t.Error("the drawer does not close")
	}
}

func TestExportInABrowser(t *testing.T) {
	t.Parallel()
	browseExport(t, sampleSession(t).World, exportTab.wantDrawerOnlyOnAPhone, func(tab exportTab) {
		if widths := tab.each("main img", "String(e.naturalWidth)"); !slices.Equal(widths, []string{"640"}) {
			tab.t.Errorf("the images have the widths %s, want one of 640", widths)
		}
	})
}

func TestCellCppExportInABrowser(t *testing.T) {
	t.Parallel()
	browseExport(t, cellCppSession(t))
}

func TestExportKeepsMarkupAsText(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "")
	remote := w.Server.URL + "/remote.png"
	markup := []string{
		`</p></pre></details></div></main></title></style>`,
		`<script>document.title='ran'</script>`,
		`"><img src=x onerror=alert(1) class=injected>`,
		`<a href='javascript:alert(2)' class=injected>link</a>`,
		`<img src='` + remote + `'>`,
	}
	// The word is there to widen the page, if it can.
	text := "\n\n" + strings.Join(markup, "\n\n") + "\n\n[press](javascript:alert(3)) ![picture](" + remote + ") " + strings.Repeat("W", 200)
	const name = `"><img src=x onerror=alert(4) class=injected>`
	w.Write(name, "result"+text)
	w.Write("job.json", fmt.Sprintf(`{"stages":[{"name":%q,"agents":[{"name":%q,"works":%q}]}]}`, name, name, "task"+text))
	w.play(supervisorRole, llmtest.Sequence(reads(name).Thinking("reasoning"+text), llmtest.Say("reply"+text)))
	w.Run("-p", "prompt"+text).WantCode(0)
	w.Server.SetScript(llmtest.Always(llmtest.Say("report" + text)))
	w.Run("-c", "-p", runJobFile).WantCode(0)

	// A new child's name is made safe as a file name, but a stored one may hold anything.
	jobs := w.SessionFile(w.Session(), "teamworks.json")
	w.Write(jobs, strings.ReplaceAll(w.Read(jobs), fmt.Sprintf("%q", w.job().Stages()[0].Workers[0]), fmt.Sprintf("%q", name)))

	browseExport(t, w.World, func(tab exportTab) {
		shown := func(selector string) string { return strings.Join(tab.each(selector, "e.innerText"), "\n") }
		for _, place := range []string{"main .user", "main .reasoning", "main .reply .md", "main .call pre", ".agent .task", ".agent > .md"} {
			celltest.Contains(tab.t, place+": "+shown(place), append(markup, "press", "picture")...)
		}
		for _, place := range []string{"main .call dd", ".job h3", ".agent h4", ".flow .node"} {
			celltest.Contains(tab.t, place+": "+shown(place), name)
		}
		if made := tab.each(`script, img, .injected, [onerror], [href^="javascript:" i]`, "e.outerHTML"); len(made) > 0 {
			tab.t.Errorf("text became elements: %q", made)
		}
	})
}
