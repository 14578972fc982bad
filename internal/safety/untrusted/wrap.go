package untrusted

import (
	"strings"

	"cell/internal/sys/text"
)

const (
	tag        = "tool_output"
	maxSubject = 160
)

// Wrap marks a result as data. Nothing in the body or the subject can close the
// wrapper or open another.
func Wrap(name, subject, body string) string {
	if len(subject) > maxSubject {
		subject = text.Head(subject, maxSubject-3) + "..."
	}
	body = strings.TrimSuffix(strings.ToValidUTF8(body, "\uFFFD"), "\n")
	if strings.TrimSpace(body) == "" {
		body = "(no output)"
	}
	return "<" + tag + ` tool="` + Attribute(name) + `" path="` + Attribute(subject) + "\">\n" +
		EscapeTag(tag, body) + "\n</" + tag + ">"
}

// Unwrap returns the tool's name and the body of a wrapped result, and anything
// else as it is.
func Unwrap(result string) (name, body string) {
	rest, ok := strings.CutPrefix(result, "<"+tag+` tool="`)
	if !ok {
		return "", result
	}
	name, _, _ = strings.Cut(rest, `"`)
	_, body, _ = strings.Cut(rest, "\n")
	return name, strings.TrimSuffix(strings.TrimSuffix(body, "\n"), "\n</"+tag+">")
}

// Attribute makes s safe between the quotes of a tag's attribute.
func Attribute(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f || r == '"' || r == '<' || r == '>' {
			return '_'
		}
		return r
	}, s)
}

// EscapeTag puts a backslash after the "<" of every opening or closing tag of
// that name in body, in any letter case.
func EscapeTag(name, body string) string {
	var out strings.Builder
	copied := 0
	for at := 0; ; {
		next := strings.IndexByte(body[at:], '<')
		if next < 0 {
			break
		}
		at += next + 1
		rest := strings.TrimPrefix(body[at:], "/")
		if len(rest) >= len(name) && strings.EqualFold(rest[:len(name)], name) {
			out.WriteString(body[copied:at])
			out.WriteByte('\\')
			copied = at
		}
	}
	if copied == 0 {
		return body
	}
	return out.String() + body[copied:]
}
