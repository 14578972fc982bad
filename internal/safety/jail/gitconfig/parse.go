package gitconfig

import (
	"fmt"
	"strings"
)

// key names a setting. Its section and name are in lower case, as git compares them.
type key struct{ section, subsection, name string }

func (k key) String() string {
	if k.subsection == "" {
		return k.section + "." + k.name
	}
	return k.section + "." + k.subsection + "." + k.name
}

// header returns the key of the line that opens k's section.
func (k key) header() key { return key{k.section, k.subsection, ""} }

// piece is a setting, or a section's header, whose key has no name.
type piece struct {
	key
	value      string
	start, end int // its place in the text, without the line's ending
}

const (
	nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"
	blanks         = " \t\r"
)

// parser reads the syntax that git-config(1) describes.
type parser struct {
	text string
	at   int
}

func parse(text string) (pieces []piece, err error) {
	p := &parser{text: text}
	p.take("\ufeff")
	var section key
	for p.span(blanks + "\n"); p.at < len(text); p.span(blanks + "\n") {
		next := piece{start: p.at}
		var ok bool
		switch {
		case p.take("#"), p.take(";"):
			p.skipLine()
			continue
		case p.take("["):
			section, ok = p.header()
			next.key = section
		default:
			next.key = key{section.section, section.subsection, strings.ToLower(p.span(nameCharacters))}
			next.value, ok = p.value()
			ok = ok && next.name != ""
		}
		if !ok {
			return nil, fmt.Errorf("line %d is not valid", 1+strings.Count(text[:next.start], "\n"))
		}
		next.end = p.at
		pieces = append(pieces, next)
	}
	return pieces, nil
}

func (p *parser) take(prefix string) bool {
	found := strings.HasPrefix(p.text[p.at:], prefix)
	if found {
		p.at += len(prefix)
	}
	return found
}

func (p *parser) span(characters string) string {
	start := p.at
	p.at = len(p.text) - len(strings.TrimLeft(p.text[start:], characters))
	return p.text[start:p.at]
}

func (p *parser) atLineEnd() bool { return p.at == len(p.text) || p.text[p.at] == '\n' }

func (p *parser) skipLine() {
	for !p.atLineEnd() {
		p.at++
	}
}

func (p *parser) header() (k key, ok bool) {
	k.section, k.subsection, _ = strings.Cut(strings.ToLower(p.span(nameCharacters+".")), ".")
	if p.take("]") {
		return k, k.section != ""
	}
	if p.span(blanks) == "" || !p.take(`"`) {
		return k, false
	}
	var quoted strings.Builder
	for !p.take(`"`) {
		p.take(`\`)
		if p.atLineEnd() {
			return k, false
		}
		quoted.WriteByte(p.text[p.at])
		p.at++
	}
	if k.subsection != "" {
		k.subsection += "."
	}
	k.subsection += quoted.String()
	return k, p.take("]")
}

func (p *parser) value() (text string, ok bool) {
	p.span(blanks)
	if !p.take("=") {
		return "true", p.atLineEnd()
	}
	var value []byte
	quoted, length := false, 0 // length leaves out trailing blanks
	for !p.atLineEnd() {
		c := p.text[p.at]
		p.at++
		switch {
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			continue
		case !quoted && strings.IndexByte(blanks, c) >= 0:
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			value = append(value, c)
		case p.take("\n"), p.take("\r\n"): // the value goes on in the next line
		case p.at < len(p.text) && strings.IndexByte(`ntb"\`, p.text[p.at]) >= 0:
			value = append(value, "\n\t\b\"\\"[strings.IndexByte(`ntb"\`, p.text[p.at])])
			p.at++
		default:
			return "", false
		}
		length = len(value)
	}
	return string(value[:length]), !quoted
}
