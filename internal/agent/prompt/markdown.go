package prompt

import (
	"path"
	"strings"
)

// scanMarkdown drops the comments that start a line, and returns the words that follow
// an @, without it. Code spans and fenced blocks are left alone.
func scanMarkdown(source string) (kept string, mentioned []string) {
	var b strings.Builder
	fence, closable := "", true
	for source != "" {
		line, rest, _ := strings.Cut(source, "\n")
		start := strings.TrimLeft(line, " \t")
		marks := fenceOf(start)
		switch {
		case fence != "":
			if strings.HasPrefix(marks, fence) && strings.TrimSpace(start) == marks {
				fence = ""
			}
		case marks != "":
			fence = marks
		case closable && strings.HasPrefix(start, "<!--"):
			var after string
			_, after, closable = strings.Cut(source, "-->")
			if closable {
				source = strings.TrimPrefix(strings.TrimLeft(after, " \t"), "\n")
				continue
			}
		default:
			mentioned = append(mentioned, mentionsIn(line)...)
		}
		b.WriteString(line + "\n")
		source = rest
	}
	return b.String(), mentioned
}

// fenceOf returns the backticks or tildes with which a line opens or closes a block of code.
func fenceOf(line string) string {
	for _, mark := range []string{"`", "~"} {
		rest := strings.TrimLeft(line, mark)
		n := len(line) - len(rest)
		if n >= 3 && !strings.Contains(rest, "`") {
			return line[:n]
		}
	}
	return ""
}

// mentionsIn returns the @words of one line. A backslash keeps a space in a word.
func mentionsIn(line string) (words []string) {
	lastClose := strings.LastIndex(line, "-->")
	for i := 0; i < len(line); i++ {
		rest := line[i:]
		switch {
		case rest[0] == '`':
			ticks := len(rest) - len(strings.TrimLeft(rest, "`"))
			i += skipTo(rest, ticks, rest[:ticks]) - 1
		case strings.HasPrefix(rest, "<!--") && i < lastClose:
			i += skipTo(rest, len("<!--"), "-->") - 1
		case rest[0] == '@' && (i == 0 || strings.IndexByte(" \t(*_[", line[i-1]) >= 0):
			end := 1
			for end < len(rest) && (strings.IndexByte(" \t`]", rest[end]) < 0 || rest[end-1:end+1] == `\ `) {
				end++
			}
			word, _, _ := strings.Cut(strings.ReplaceAll(rest[1:end], `\ `, " "), "#")
			if bareName(word) != "" {
				words = append(words, word)
			}
			i += end - 1
		}
	}
	return words
}

// skipTo returns the length of the span that opens s, or of its opening if it is never closed.
func skipTo(s string, opening int, closing string) int {
	at := strings.Index(s[opening:], closing)
	if at < 0 {
		return opening
	}
	return opening + at + len(closing)
}

// bareName removes the punctuation of the sentence that a word stands in.
func bareName(word string) string { return strings.TrimRight(word, `.,;:!?)*_"'`) }

// looksLikePath tells @docs/style.md from @alice and @types/node.
func looksLikePath(word string) bool {
	first, _, nested := strings.Cut(word, "/")
	return path.Ext(bareName(word)) == ".md" || nested && (first == "." || first == ".." || first == "~")
}
