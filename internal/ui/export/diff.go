package export

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"cell/internal/ui/highlight"
	"cell/internal/ui/unidiff"
)

// diffTable renders a unified diff with line numbers, syntax colour and its changed words marked.
func diffTable(path, diff string) markup {
	var rows strings.Builder
	highest := 0
	for i, line := range unidiff.Parse(path, diff) {
		if line.Kind == unidiff.Hunk && i == 0 {
			continue // the numbers say where it starts
		}
		class, inFile := rowClass(line.Kind)
		if !inFile {
			rows.WriteString(`<div class="aside">` + escape(line.Text) + "</div>")
			continue
		}
		rows.WriteString("<div" + class)
		if number := cmp.Or(line.New, line.Old); number > 0 {
			highest = max(highest, number)
			fmt.Fprintf(&rows, ` data-n="%d"`, number)
		}
		rows.WriteByte('>')
		writePieces(&rows, line.Pieces)
		rows.WriteString("</div>")
	}
	digits := len(strconv.Itoa(highest))
	return markup(fmt.Sprintf(`<div class="diff" style="--digits: %dch">%s</div>`, digits, rows.String()))
}

func rowClass(kind unidiff.Kind) (attribute string, inFile bool) {
	switch kind {
	case unidiff.Added:
		return ` class="add"`, true
	case unidiff.Removed:
		return ` class="del"`, true
	default:
		return "", kind == unidiff.Context
	}
}

func writePieces(out *strings.Builder, pieces []unidiff.Piece) {
	for _, piece := range pieces {
		piece.Text = strings.TrimSuffix(piece.Text, "\r") // which a browser takes for a new line
		if piece.Changed {
			out.WriteString("<mark>")
		}
		writeToken(out, piece.Token)
		if piece.Changed {
			out.WriteString("</mark>")
		}
	}
}

// quotedDiff renders a diff in a reply. Its hunks may be miscounted or have no
// header, so a line goes by its sign unless it is part of a file's header.
func quotedDiff(diff string) markup {
	var out strings.Builder
	for _, line := range unidiff.Parse("", diff) {
		token := highlight.Token{Text: strings.TrimSuffix(line.Sign()+line.Text, "\r")}
		switch {
		case line.Kind == unidiff.File, strings.HasPrefix(token.Text, "@@"):
			token.Class = highlight.Comment
		case strings.HasPrefix(token.Text, "+"):
			token.Class = highlight.Added
		case strings.HasPrefix(token.Text, "-"):
			token.Class = highlight.Removed
		}
		writeToken(&out, token)
		out.WriteByte('\n')
	}
	return markup(out.String())
}
