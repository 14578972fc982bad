package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/text"
	"cell/internal/tool"
)

// maxCounted is the largest file that is read to its end just to count its lines.
const maxCounted = 16 << 20

type readTool struct{ *Set }

type readArgs struct {
	pathArg
	Offset   tool.Arg[int]    `json:"offset"`
	Limit    tool.Arg[int]    `json:"limit"`
	Encoding tool.Arg[string] `json:"encoding"`
}

func (readTool) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.ReadTool, "read",
		"Read a text file as numbered lines, or view an image, PDF or audio file.",
		pathParam(),
		tool.Param{Name: "offset", Type: "integer", Doc: "lines to skip; 0 starts at line 1"},
		tool.Param{Name: "limit", Type: "integer", Doc: "max lines"},
		tool.Param{Name: "encoding", Type: "string", Doc: "if not UTF-8, e.g. gbk"},
	)
}

func (t readTool) Plan(arguments []byte) (*tool.Plan, error) {
	var a readArgs
	if err := tool.Decode(arguments, &a); err != nil {
		return nil, err
	}
	return t.planAt(a.Path.Value, func(path string) (*tool.Plan, error) { return t.plan(path, a) })
}

func (t readTool) plan(path string, a readArgs) (*tool.Plan, error) {
	named, unknown := charsetNamed(a.Encoding.Value)
	run := func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		p := &page{offset: max(a.Offset.Value, 0), limit: a.Limit.Value, room: room(rt)}
		result, err := t.read(ctx, path, named, p)
		if err != nil {
			return tool.Result{}, cmp.Or(ctx.Err(), t.explain(path, err))
		}
		if unknown != nil { // like any junk it means the default, but the model should know
			result.Text += "\n[" + unknown.Error() + "]"
		}
		return result, nil
	}
	return &tool.Plan{Effects: effect.Set{Reads: []string{path}}, Run: run}, nil
}

func (t readTool) read(ctx context.Context, path string, named charset, p *page) (tool.Result, error) {
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	f, info, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return tool.Result{}, err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })() // fails whatever is reading it

	in := bufio.NewReaderSize(f, int(min(max(info.Size(), sniffLen), 32<<10)))
	head, err := in.Peek(sniffLen)
	if err != nil && !errors.Is(err, io.EOF) {
		return tool.Result{}, err
	}
	cs, bom := named.orBOM(head)
	if mime := mediaType(path, head, cs); mime != "" {
		result, err := attach(ctx, f, chat.Media{Type: mime, Name: t.ws.Show(path)}, info.Size())
		result.Extent = mime
		if len(result.Media) > 0 {
			result.Extent = result.Media[0].Type // scaling may have changed it
		}
		return result, err
	}
	_, _ = in.Discard(bom) // it is buffered
	if cs.codec != nil {
		in = bufio.NewReader(cs.codec.NewDecoder().Reader(in))
		p.decoded = true
	}
	lines := &scanner{in: in, verbatim: p.limit == 1}
	lines.hash.SetSeed(t.reads.hashSeed())
	if err := p.fill(lines, info.Size()); err != nil {
		return tool.Result{}, err
	}
	t.reads.shown(path, cs, shownPage{first: p.offset + 1, lines: p.lines, toEnd: !p.more})
	shown := p.String()
	return tool.Result{Text: shown, Report: p.report(shown)}, nil
}

// page is the part of a text file that one call shows.
type page struct {
	offset, limit, room int  // a limit below 1 is none
	decoded             bool // a decoder has already turned invalid bytes into U+FFFD

	text    []byte
	lines   []shownLine
	more    bool // lines follow
	total   int  // lines in the file, if they were counted
	cut     bool // a line was cut
	invalid bool // some bytes were not text
}

func (p *page) fill(s *scanner, fileSize int64) error {
	skipped, err := s.skip(p.offset)
	if err != nil {
		return err
	}
	p.text = make([]byte, 0, min(int64(p.room), fileSize*5/4+footerRoom))
	width := p.room - 100 // leaves room for the number and the mark
	if p.limit != 1 {
		width = min(width, maxLine)
	}
	for !p.more {
		if err := s.scan(width + utf8.UTFMax); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		p.more = p.limit > 0 && len(p.lines) == p.limit || !p.add(s, width)
	}
	if len(p.lines) == 0 && skipped > 0 {
		return fmt.Errorf("offset=%d skips the whole file, which has %s", p.offset, text.Count(skipped, "line"))
	}
	if p.more && fileSize <= maxCounted {
		rest, err := s.skip(math.MaxInt)
		p.total = p.offset + len(p.lines) + 1 + rest
		return err
	}
	return nil
}

// add shows the line just scanned, if it fits.
func (p *page) add(s *scanner, width int) bool {
	line := s.head
	valid := utf8.Valid(line)
	if !valid {
		line = bytes.Map(func(r rune) rune { return r }, line)
	}
	cut := len(line) > width
	if cut {
		line = line[:runeStart(line, width)]
	}
	out := append(appendNumber(p.text, p.offset+len(p.lines)+1), line...)
	if cut {
		out = fmt.Appendf(out, "[… line cut, %d bytes in all]", s.size)
	}
	if len(out) >= p.room {
		return false
	}
	out = append(out, '\n')
	p.text = out
	p.lines = append(p.lines, shownLine{s.hash.Sum64(), cut || s.abridged})
	p.cut = p.cut || cut
	p.invalid = p.invalid || (p.decoded || !valid) && bytes.Contains(line, []byte("\uFFFD"))
	return true
}

func (p *page) String() string {
	if len(p.lines) == 0 {
		return "[empty file]"
	}
	out := p.text
	if p.invalid {
		out = append(out, "[\uFFFD stands for invalid bytes; if the file has another encoding, "+
			"read it with encoding=NAME]\n"...)
	}
	if p.cut {
		out = append(out, "[a cut line shows more with limit=1; rg or edit's query finds text in it, "+
			"and edit's search changes it]\n"...)
	}
	if p.more {
		shown := lineRange{p.offset + 1, p.offset + len(p.lines)}
		of := "a large file"
		if p.total > 0 {
			of = fmt.Sprint(p.total)
		}
		out = fmt.Appendf(out, "[cut: %v of %s; continue with offset=%d]\n", shown, of, shown.last)
	}
	return string(out[:len(out)-1])
}

// report is the page for a person, without the padding of its line numbers.
func (p *page) report(shown string) chat.Report {
	var display strings.Builder
	display.Grow(len(shown))
	for line := range strings.Lines(shown) {
		display.WriteString(strings.TrimLeft(line, " "))
	}
	r := chat.Report{Display: display.String(), Extent: text.Count(len(p.lines), "line")}
	if p.more || p.offset > 0 {
		r.Summary = lineRange{p.offset + 1, p.offset + len(p.lines)}.String()
	}
	if p.total > 0 {
		r.Summary += fmt.Sprintf(" of %d", p.total)
	}
	if p.more && len(p.lines) != p.limit {
		r.Extent = "its start only"
	}
	return r
}
