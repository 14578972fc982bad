package chat

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// mostExact is about how many changed lines udiff finds exactly. Past that it
// calls all that lies between the first and the last changes one replacement.
const mostExact = 100

// lineEdits compares two texts by lines. Where much has changed, as in a lock file
// or after a rename, it compares the stretches between lines that stayed.
func lineEdits(before, after string) []udiff.Edit {
	edits := udiff.Lines(before, after)
	changed := 0
	for _, e := range edits {
		changed += strings.Count(before[e.Start:e.End], "\n") + strings.Count(e.New, "\n")
	}
	if changed < mostExact {
		return edits
	}
	edits = nil
	var from anchor
	for _, to := range append(anchors(before, after), anchor{len(before), len(after)}) {
		was, is := before[from.before:to.before], after[from.after:to.after]
		if was != is {
			for _, e := range udiff.Lines(was, is) {
				edits = append(edits, udiff.Edit{Start: from.before + e.Start, End: from.before + e.End, New: e.New})
			}
		}
		from = to
	}
	return edits
}

// anchor is where one line starts in each of two texts.
type anchor struct{ before, after int }

// anchors returns the most lines that each text has just once, and both have in the same order.
func anchors(before, after string) []anchor {
	inBefore, inAfter := onlyPlaces(before), onlyPlaces(after)
	type chain struct {
		anchor
		earlier *chain
	}
	var best []*chain // of each length, the chain that ends soonest
	for line := range strings.Lines(before) {
		at, shared := inAfter[line]
		if !shared || at < 0 || inBefore[line] < 0 {
			continue
		}
		link := &chain{anchor: anchor{inBefore[line], at}}
		n, _ := slices.BinarySearchFunc(best, at, func(c *chain, at int) int { return c.after - at })
		if n > 0 {
			link.earlier = best[n-1]
		}
		best = slices.Replace(best, n, min(n+1, len(best)), link)
	}
	longest := make([]anchor, len(best))
	if len(best) > 0 {
		link := best[len(best)-1]
		for i := range slices.Backward(longest) {
			longest[i], link = link.anchor, link.earlier
		}
	}
	return longest
}

// onlyPlaces returns where each line of a text starts, or -1 for one that is there twice.
func onlyPlaces(text string) map[string]int {
	places, at := map[string]int{}, 0
	for line := range strings.Lines(text) {
		if _, again := places[line]; again {
			places[line] = -1
		} else {
			places[line] = at
		}
		at += len(line)
	}
	return places
}
