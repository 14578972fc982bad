package gate

import (
	"context"
	"strings"
	"testing"

	"cell/internal/chat"
)

func TestWithNobodyToAskTheModelLearnsWhy(t *testing.T) {
	t.Parallel()
	g := Gate{Ask: func(context.Context, chat.Question) chat.Answer { return chat.Answer{} }}
	for why, want := range map[string]string{
		"":                            "needs an approval, and there is nobody to ask",
		"it is outside the workspace": "needs an approval (it is outside the workspace), and there is nobody to ask",
	} {
		if err := g.ask(t.Context(), chat.Question{Why: why}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
