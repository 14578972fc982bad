package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	gtext "github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// newInlineParser returns a parser to which all input is one paragraph, and
// HTML is text.
func newInlineParser() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized[parser.InlineParser](delimiter('*'), 4),
			util.Prioritized[parser.InlineParser](delimiter('_'), 5),
			util.Prioritized[parser.InlineParser](delimiter('~'), 6),
		),
	)
}

// emphasis is bold, italic or struck text.
type emphasis struct {
	ast.Emphasis
	mark  string
	style style
}

// delimiter parses emphasis with one character. It departs from CommonMark
// where that would eat a part of a glob, a product or a name, and where it
// would miss bold in Chinese or Japanese, which put no space around it.
type delimiter byte

func (d delimiter) Trigger() []byte         { return []byte{byte(d)} }
func (d delimiter) IsDelimiter(b byte) bool { return b == byte(d) }

func (d delimiter) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (d delimiter) OnMatch(length int) ast.Node {
	n := &emphasis{mark: strings.Repeat(string(rune(d)), length), style: italic}
	n.Init(n)
	if d == '~' {
		n.style = strike
	} else if length == 2 {
		n.style = bold
	}
	return n
}

func (d delimiter) Parse(_ ast.Node, block gtext.Reader, pc parser.Context) ast.Node {
	before := block.PrecedingCharacter()
	line, segment := block.PeekLine()
	n := len(line) - len(bytes.TrimLeft(line, string(rune(d))))
	after := ' '
	if n < len(line) {
		after, _ = utf8.DecodeRune(line[n:])
	}
	opens, closes := parser.IsLeftFlankingDelimiterRun(before, after), parser.IsRightFlankingDelimiterRun(before, after)
	if d == '_' { // not inside a word
		opens, closes = opens && (!closes || util.IsPunctRune(before)), closes && (!opens || util.IsPunctRune(after))
	}
	run := parser.NewDelimiter(opens, closes, n, byte(d), d)
	inWord := before < utf8.RuneSelf && util.IsAlphaNumeric(byte(before))
	switch {
	case d == '~' && n != 2, d == '_' && n > 1: // ~/src, __init__
		run.CanOpen, run.CanClose = false, false
	case before == '/': // src/*, a/**/b, but **src/** is bold
		run.CanOpen, run.CanClose = false, run.CanClose && n > 1 && after != '/'
	case inWord, bytes.HasPrefix(line[n:], []byte("/*")): // 2*3, **/*.go
		run.CanOpen = false
	case n == 1 && strings.ContainsRune("./_", after): // *.go, *_test.go
		run.CanOpen = false
	case d != '_' && isCJK(before):
		run.CanOpen = !unicode.IsSpace(after)
	}
	if d != '_' && n == 2 && !unicode.IsSpace(before) && isCJK(after) {
		run.CanClose = true
	}
	run.Value = gtext.NewSingleLineValueFromSegment(segment.WithStop(segment.Start+n), block.Decoder())
	block.Advance(n)
	pc.PushDelimiter(run)
	return run
}

func isCJK(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}
