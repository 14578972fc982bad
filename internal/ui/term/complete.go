package term

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/app/input"
	"cell/internal/sys/text"
	"cell/internal/ui/command"
)

const mostHintRows = 6

// complete extends the word before the caret as far as its candidates agree,
// and lists them if there are several.
func (ui *UI) complete() {
	if ui.questions.onScreen() {
		return
	}
	before := ui.draft.BeforeCaret()
	word := before[len(strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })):]
	var candidates []string
	switch {
	case strings.HasPrefix(word, "@"):
		word = word[1:]
		candidates = ui.app.Session().CompletePath(word)
	case typed(before).Kind() == input.Command:
		candidates = command.Complete(ui.app, before)
	case word == "" && before != "":
		ui.draft.Insert("\t")
	}

	switch len(candidates) {
	case 0:
	case 1:
		whole := candidates[0]
		if strings.ContainsFunc(whole, unicode.IsSpace) {
			whole = `"` + whole + `"`
		}
		if !strings.HasSuffix(whole, "/") {
			whole += " "
		}
		ui.draft.ReplaceBeforeCaret(len(word), whole)
	default:
		shared := commonPrefix(candidates)
		if len(shared) > len(word) && !strings.ContainsFunc(shared, unicode.IsSpace) {
			ui.draft.ReplaceBeforeCaret(len(word), shared)
		}
		ui.hints = ui.columns(candidates)
	}
}

func commonPrefix(words []string) string {
	prefix := words[0]
	for _, word := range words {
		for !strings.HasPrefix(word, prefix) {
			_, size := utf8.DecodeLastRuneInString(prefix)
			prefix = prefix[:len(prefix)-size]
		}
	}
	return prefix
}

func (ui *UI) columns(words []string) (rows []string) {
	widest := 0
	for i := range words {
		words[i] = oneLine(words[i])
		widest = max(widest, ansi.StringWidth(words[i])+2)
	}
	across := max(ui.view.width()/widest, 1)
	for ; len(words) > 0 && len(rows) < mostHintRows; words = words[min(across, len(words)):] {
		var row strings.Builder
		for _, word := range words[:min(across, len(words))] {
			row.WriteString(word + strings.Repeat(" ", widest-ansi.StringWidth(word)))
		}
		rows = append(rows, ui.view.paint(dim, strings.TrimRight(row.String(), " ")))
	}
	if len(words) > 0 {
		rows = append(rows, ui.view.paint(dim, "… and "+text.Count(len(words), "other")))
	}
	return rows
}
