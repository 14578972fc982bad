//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestExportInABrowser(t *testing.T) {
	t.Parallel()
	browseExport(t, sampleSession(t).World, exportTab.wantDrawerOnlyOnAPhone, exportTab.wantImageToEnlarge, func(tab exportTab) {
		if widths := tab.each("main img", "String(e.naturalWidth)"); !slices.Equal(widths, []string{"640"}) {
			tab.t.Errorf("the images have the widths %s, want one of 640", widths)
		}
	})
}

func TestTroubledExportInABrowser(t *testing.T) {
	t.Parallel()
	browseExport(t, troubledSession(t).World, exportTab.wantDrawerOnlyOnAPhone, func(tab exportTab) {
		tab.wantUncut("#files summary code, #failures a, .call .brief")
		colours := tab.each("#files .del, #files .diff", "getComputedStyle(e).backgroundColor")
		if removed := tab.each("#files .del", "e.innerText"); !slices.Contains(removed, "-- one row a month") ||
			len(slices.Compact(colours)) < 2 {
			tab.t.Errorf("the removed lines are %q, with the colours %q", removed, colours)
		}
		celltest.Contains(tab.t, strings.Join(tab.each(".failed > details > summary + .reason", "e.innerText"), "\n"),
			"got 3, want 4", "no docs/plan.md")

		rows := slices.Compact(tab.each(".branches > *", "String(e.offsetTop)"))
		lines := tab.each(".branches > *", `getComputedStyle(e, "::before").content + getComputedStyle(e, "::after").content`)
		if tab.phone && len(rows) < 2 || !slices.Equal(slices.Compact(lines), []string{"nonenone"}) {
			tab.t.Errorf("children that ran together lie in %d rows, joined by %q", len(rows), lines)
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
		for _, place := range []string{"main .call dd", "main .call .brief", ".job h3", ".agent h4", ".flow .node"} {
			celltest.Contains(tab.t, place+": "+shown(place), name)
		}
		if made := tab.each(`script, img, .injected, [onerror], [href^="javascript:" i]`, "e.outerHTML"); len(made) > 0 {
			tab.t.Errorf("text became elements: %q", made)
		}
	})
}
