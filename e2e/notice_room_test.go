package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestARoundTakesOnlyItsShareOfNotices(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("hi")))
	w.SetProvider("model_context_windows", map[string]int{llmtest.Model: 40000})
	id, notices := storedSession(w)
	var want []string
	for i := range 5 {
		want = append(want, fmt.Sprintf("item-%d", i))
		notices("send " + want[i] + strings.Repeat(" word", 2400)).WantCode(0)
	}

	w.Run("--session", id, "-p", "go").WantCode(0)
	left := len(pendingNotices(w, id))
	if left == 0 || left == len(want) {
		t.Fatalf("%d of %d notices are pending after one round", left, len(want))
	}
	celltest.Contains(t, w.LastRequest().Text(), fmt.Sprintf("%d more notice", left))
	for range left {
		w.Run("--session", id, "-p", "go on").WantCode(0)
	}
	if got := regexp.MustCompile(`item-\d`).FindAllString(w.LastRequest().Text(), -1); !slices.Equal(got, want) {
		t.Errorf("delivered %v, want %v", got, want)
	}
}
