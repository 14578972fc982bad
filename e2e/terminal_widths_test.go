package e2e

import (
	"fmt"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"cell/dev/celltest"
)

// sizedTerminal is cell in a window of one of the widths that every element must work at.
type sizedTerminal struct {
	*celltest.Terminal
	width int
}

const sizedHeight = 24

// atEachWidth runs a scenario at 80 columns and at 40, in one process each.
func atEachWidth(
	t *testing.T, world func(*testing.T) *celltest.World,
	scenario func(*testing.T, *celltest.World, sizedTerminal), args ...string,
) {
	t.Helper()
	for _, width := range []int{80, 40} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			t.Parallel()
			w := world(t)
			term := w.LaunchOnTerminal(w.Command(args...), width, sizedHeight)
			term.WaitPrompt()
			scenario(t, w, sizedTerminal{term, width})
		})
	}
}

// resizeAndBack makes the window 60 columns wide, and then as it was. It waits for a draw after each.
func (term sizedTerminal) resizeAndBack() {
	for _, width := range []int{60, term.width} {
		from := len(term.Stdout())
		term.Resize(width, sizedHeight)
		term.WaitBytes(from, ansi.ResetModeSynchronizedOutput)
	}
}
