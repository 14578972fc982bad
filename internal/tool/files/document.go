package files

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/transform"

	"cell/internal/sys/heap"
)

// document is a file in three layers. Layers that are the same share their
// memory, so raw must never be changed.
type document struct {
	raw     []byte
	bom     int // its length in raw
	charset charset
	decoded string // in UTF-8, with the file's own endings and invalid bytes
	text    string // as a model sees it: LF endings, and U+FFFD for each invalid byte
}

func newDocument(raw []byte, named charset) (*document, error) {
	d, err := decode(raw, named)
	if err != nil {
		return nil, err
	}
	d.text = plain(d.decoded)
	return d, nil
}

// decode returns a document without its text layer.
func decode(raw []byte, named charset) (*document, error) {
	d := &document{raw: raw}
	d.charset, d.bom = named.orBOM(raw)
	body := raw[d.bom:]
	if d.charset.codec == nil {
		d.decoded = unsafe.String(unsafe.SliceData(body), len(body))
		return d, nil
	}
	// Measuring first spares the copies that a growing buffer leaves behind.
	size, err := io.Copy(io.Discard, d.charset.codec.NewDecoder().Reader(bytes.NewReader(body)))
	if err != nil {
		return nil, err
	}
	heap.MakeRoom(int(size))
	var decoded strings.Builder
	decoded.Grow(int(size))
	_, err = io.Copy(&decoded, d.charset.codec.NewDecoder().Reader(bytes.NewReader(body)))
	d.decoded = decoded.String()
	return d, err
}

// plain returns text as a model sees it.
func plain(text string) string {
	if utf8.ValidString(text) {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	size := 0
	for _, r := range text {
		size += utf8.RuneLen(r)
	}
	var out strings.Builder
	out.Grow(size)
	for i, r := range text {
		if !strings.HasPrefix(text[i:], "\r\n") {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// splice replaces the bytes start to end of some text.
type splice struct {
	start, end int
	with       string
}

// revise returns the document after ascending splices of its text. The bytes of
// whatever they repeat are copied, never encoded anew.
func (d *document) revise(splices ...splice) (*document, error) {
	spare := *d
	next, err := spare.rewrite(splices)
	if err != nil {
		return nil, err
	}
	next.text = plain(next.decoded)
	return next, nil
}

// rewrite is revise in the least memory: it leaves d only its raw layer, and the
// new document has no text layer.
func (d *document) rewrite(splices []splice) (*document, error) {
	if d.text != d.decoded || d.charset.codec != nil {
		var parts []splice
		for _, s := range splices {
			parts = append(parts, narrow(d.text, s)...)
		}
		splices = d.toDecoded(parts)
	}
	writesReplacement := func(s splice) bool { return strings.Contains(s.with, "\uFFFD") }
	if slices.ContainsFunc(splices, writesReplacement) && !utf8.ValidString(d.decoded) {
		return nil, errors.New("content would write U+FFFD where you were shown invalid bytes; " +
			"read the file with its encoding, or edit around them")
	}
	seed := maphash.MakeSeed()
	want := splicedHash(seed, d.decoded, splices)
	inRaw, err := d.toRaw(splices)
	if err != nil {
		return nil, err
	}
	d.text, d.decoded = "", ""
	heap.MakeRoom(len(d.raw))
	next, err := decode(spliced(d.raw, inRaw), d.charset)
	if err == nil && d.charset.codec != nil && maphash.String(seed, next.decoded) != want {
		// An invalid byte or a shift state is in the way.
		return nil, fmt.Errorf("in %s this edit would garble the text next to it; replace whole lines", d.charset.name)
	}
	return next, err
}

// splicedHash is the hash of a text after splices, with no copy of it made.
func splicedHash(seed maphash.Seed, text string, splices []splice) uint64 {
	var hash maphash.Hash
	hash.SetSeed(seed)
	done := 0
	for _, s := range splices {
		hash.WriteString(text[done:s.start])
		hash.WriteString(s.with)
		done = s.end
	}
	hash.WriteString(text[done:])
	return hash.Sum64()
}

func spliced(data []byte, splices []splice) []byte {
	size := len(data)
	for _, s := range splices {
		size += len(s.with) - (s.end - s.start)
	}
	out, done := make([]byte, 0, size), 0
	for _, s := range splices {
		out = append(append(out, data[done:s.start]...), s.with...)
		done = s.end
	}
	return append(out, data[done:]...)
}

// narrow breaks a splice into the parts that differ: first the lines, and then
// within each pair of an old and a new line.
func narrow(text string, s splice) []splice {
	var parts []splice
	for _, hunk := range udiff.Lines(text[s.start:s.end], s.with) {
		start, end, with := s.start+hunk.Start, s.start+hunk.End, hunk.New
		if old := text[start:end]; countLines(old) != countLines(with) && strings.Contains(old, "\uFFFD") {
			// The lines do not pair up, and a wrong pair would lose an invalid byte.
			parts = append(parts, byCharacter(text, splice{start, end, with})...)
			continue
		}
		for start < end && with != "" {
			old, now := firstLine(text[start:end]), firstLine(with)
			parts = append(parts, byCharacter(text, differing(start, old, now))...)
			start, with = start+len(old), with[len(now):]
		}
		if start < end || with != "" {
			parts = append(parts, splice{start, end, with})
		}
	}
	return parts
}

// byCharacter breaks a splice up further if it spans characters that might not
// come back as the same bytes, which is any outside ASCII.
func byCharacter(text string, s splice) []splice {
	old := text[s.start:s.end]
	if utf8.RuneCountInString(old) == len(old) {
		return []splice{s}
	}
	var parts []splice
	for _, e := range udiff.Strings(old, s.with) {
		parts = append(parts, splice{s.start + e.Start, s.start + e.End, e.New})
	}
	return parts
}

func firstLine(text string) string {
	if i := strings.IndexByte(text, '\n'); i >= 0 {
		return text[:i+1]
	}
	return text
}

// differing turns old, which is at start, into now, sparing their common ends.
func differing(start int, old, now string) splice {
	head := 0
	for head < min(len(old), len(now)) && old[head] == now[head] {
		head++
	}
	head = runeStart(old, head)
	old, now = old[head:], now[head:]
	for old != "" {
		_, size := utf8.DecodeLastRuneInString(old)
		rest, same := strings.CutSuffix(now, old[len(old)-size:])
		if !same {
			break
		}
		old, now = old[:len(old)-size], rest
	}
	return splice{start + head, start + head + len(old), now}
}

// toDecoded moves ordered splices from the text to the decoded layer, where
// their lines take the ending of their neighbours.
func (d *document) toDecoded(splices []splice) []splice {
	inText, at := 0, 0
	seek := func(offset int) int {
		for inText < offset {
			r, size := utf8.DecodeRuneInString(d.decoded[at:])
			if r == '\r' && strings.HasPrefix(d.decoded[at:], "\r\n") {
				size = 2
			}
			inText, at = inText+utf8.RuneLen(r), at+size
		}
		return at
	}
	for i, s := range splices {
		start := seek(s.start)
		if strings.Contains(s.with, "\n") {
			s.with = strings.ReplaceAll(s.with, "\n", d.endingNear(start))
		}
		splices[i] = splice{start, seek(s.end), s.with}
	}
	return splices
}

// decodedOffset moves an offset from the text to the decoded layer.
func (d *document) decodedOffset(offset int) int {
	if d.text == d.decoded {
		return offset
	}
	return d.toDecoded([]splice{{offset, offset, ""}})[0].start
}

// endingNear returns the ending of the line that holds the decoded byte before
// offset, or if that has none, of the line above.
func (d *document) endingNear(offset int) string {
	from := max(offset-1, 0)
	end := from + strings.IndexByte(d.decoded[from:], '\n')
	if end < from {
		end = strings.LastIndexByte(d.decoded, '\n')
	}
	if end > 0 && d.decoded[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// toRaw moves ordered splices from the decoded layer to the file's bytes. A
// decoder that is given room for n bytes tells how much input makes them.
func (d *document) toRaw(splices []splice) ([]splice, error) {
	var decoder transform.Transformer = transform.Nop
	if d.charset.codec != nil {
		decoder = d.charset.codec.NewDecoder()
	}
	scratch := make([]byte, 32<<10)
	decoded, at := 0, d.bom
	seek := func(offset int) int {
		for decoded < offset {
			made, used, _ := decoder.Transform(scratch[:min(len(scratch), offset-decoded)], d.raw[at:], true)
			if used == 0 {
				break // rewrite checks the outcome
			}
			decoded, at = decoded+made, at+used
		}
		return at
	}
	raw := make([]splice, len(splices))
	for i, s := range splices {
		with, err := d.charset.encode(s.with)
		if err != nil {
			return nil, err
		}
		raw[i] = splice{seek(s.start), seek(s.end), with}
	}
	return raw, nil
}
