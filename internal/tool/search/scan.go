package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cell/internal/sys/walk"
	"cell/internal/tool/search/match"
)

// bufferSize is all of a file that is held at once. It fits a core's cache.
const bufferSize = 64 << 10

// scanned is a file, and what a search of it found.
type scanned struct {
	walk.File
	hitList
	err error
}

// A scanner searches one file after another, through one buffer.
type scanner struct {
	ctx     context.Context
	q       *query
	matcher *match.Matcher
	buffer  []byte

	found hitList
	long  longLine
}

// longLine is what is known of a line that does not fit the buffer.
type longLine struct {
	begun, matches bool
	shown          string
	tail           []byte // the end of the last piece
}

func newScanner(ctx context.Context, q *query) *scanner {
	// The spare byte is for a missing final newline.
	return &scanner{ctx: ctx, q: q, matcher: q.pattern.Matcher(ctx), buffer: make([]byte, bufferSize, bufferSize+1)}
}

func (s *scanner) scan(path string) (hitList, error) {
	f, err := open(path)
	if err != nil {
		return hitList{}, err
	}
	defer f.Close()
	s.found, s.long = hitList{q: s.q}, longLine{}
	err = s.read(f)
	return s.found, err
}

func (s *scanner) read(r io.Reader) error {
	text, end, err := s.fill(r, 0)
	if hasBOM(text) {
		r = io.MultiReader(bytes.NewReader(bytes.Clone(text)), r)
		r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
		text, end, err = s.fill(r, 0)
	}
	for err == nil && s.ctx.Err() == nil {
		if bytes.IndexByte(text, 0) >= 0 {
			if !s.q.outright {
				s.found = hitList{}
				return nil
			}
			s.found.binary = true
		}
		if end && !bytes.HasSuffix(text, []byte("\n")) && (len(text) > 0 || s.long.begun) {
			text = append(text, '\n')
		}
		rest := s.take(text)
		if end || s.found.full() {
			return nil
		}
		text, end, err = s.fill(r, copy(s.buffer, rest))
	}
	return err
}

// fill reads into the buffer, after the bytes that are kept at its start.
func (s *scanner) fill(r io.Reader, kept int) (text []byte, end bool, err error) {
	n, err := io.ReadFull(r, s.buffer[kept:])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		end, err = true, nil
	}
	return s.buffer[:kept+n], end, err
}

func hasBOM(text []byte) bool {
	start := string(text[:min(3, len(text))])
	return start == "\xef\xbb\xbf" || len(start) >= 2 && (start[:2] == "\xff\xfe" || start[:2] == "\xfe\xff")
}

// take searches as much of text as it can, and returns the unfinished rest.
func (s *scanner) take(text []byte) (rest []byte) {
	if len(text) > 0 && bytes.IndexByte(text, '\n') < 0 { // far quicker than looking backwards
		// Hold back enough to part no character, nor a CR from its LF.
		cut := len(text) - 1
		for cut > len(text)-utf8.UTFMax && !utf8.RuneStart(text[cut]) {
			cut--
		}
		if !utf8.RuneStart(text[cut]) { // stray bytes, after whatever came before is complete
			cut = len(text) - 1
		}
		s.takePiece(text[:cut])
		return text[cut:]
	}
	whole := bytes.LastIndexByte(text, '\n') + 1
	lines, rest := dropCRs(text[:whole]), text[whole:]
	if s.long.begun {
		end := bytes.IndexByte(lines, '\n') + 1
		s.takePiece(lines[:end])
		s.found.addLine(s.long.shown, s.long.matches)
		s.long, lines = longLine{}, lines[end:]
	}
	s.takeLines(lines)
	return rest
}

func (s *scanner) takeLines(text []byte) {
	from := 0
	for hit := range s.matcher.Lines(text) {
		if s.q.countOnly {
			s.found.count++
			continue
		}
		s.found.addMisses(text[from:hit.Start])
		if s.found.full() {
			return
		}
		s.found.addLine(window(text[hit.Start:hit.End], hit.At-hit.Start), true)
		from = hit.End + 1
	}
	if !s.q.countOnly {
		s.found.addMisses(text[from:])
	}
}

// takePiece searches the next piece of a long line.
func (s *scanner) takePiece(piece []byte) {
	l := &s.long
	if l.matches {
		return
	}
	at := s.matcher.Feed(piece, !l.begun)
	piece, last := bytes.CutSuffix(piece, []byte("\n"))
	if at >= 0 || !l.begun {
		// A match may have begun in the piece before.
		line := slices.Concat(l.tail, piece)
		l.shown = excerpt(line, len(l.tail)+max(at, 0), l.begun, !last)
	}
	l.begun, l.matches = true, at >= 0
	l.tail = append(l.tail[:0], piece[max(0, len(piece)-maxLine):]...)
}

// dropCRs turns each CRLF into LF, in place.
func dropCRs(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	kept := text[:0]
	for line := range bytes.Lines(text) {
		line = bytes.TrimSuffix(line[:len(line)-1], []byte("\r"))
		kept = append(append(kept, line...), '\n')
	}
	return kept
}
