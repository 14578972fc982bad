package files

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// glyph is a character as a model sees it and as a file holds it.
type glyph struct{ seen, raw string }

// format is a way to save a file. It spells its bytes out, so that the test
// shares no encoder with the code.
type format struct {
	encoding, bom string
	before, after string  // the padding of an ASCII byte
	glyphs        []glyph // one that a model can type, then any that it cannot
}

func formats() []format {
	utf8 := []glyph{{"é", "é"}, {"\uFFFD", "\x99"}, {"\uFFFD", "\xc0"}}
	return []format{
		{glyphs: utf8},
		{bom: "\xef\xbb\xbf", glyphs: utf8},
		{bom: "\xff\xfe", after: "\x00", glyphs: []glyph{{"😀", "\x3d\xd8\x00\xde"}, {"\uFFFD", "\x00\xd8"}}},
		{bom: "\xfe\xff", before: "\x00", glyphs: []glyph{{"\u0a0d", "\x0a\x0d"}, {"\uFFFD", "\xd8\x00"}}},
		{
			bom: "\xff\xfe\x00\x00", after: "\x00\x00\x00",
			glyphs: []glyph{{"é", "\xe9\x00\x00\x00"}, {"\uFFFD", "\xff\xff\xff\xff"}},
		},
		{encoding: "latin1", glyphs: []glyph{{"é", "\xe9"}}},
		{encoding: "gbk", glyphs: []glyph{{"中", "\xd6\xd0"}, {"\uFFFD", "\xff"}}},
		// Shift JIS has two codes for "≒", and an encoder picks the other.
		{encoding: "shift_jis", glyphs: []glyph{{"表", "\x95\x5c"}, {"≒", "\x87\x90"}, {"\uFFFD", "\xff"}}},
	}
}

func (f format) ascii(s string) (g glyph) {
	for _, r := range s {
		g.raw += f.before + string(r) + f.after
	}
	g.seen = strings.ReplaceAll(s, "\r\n", "\n")
	return g
}

func join(parts ...glyph) (g glyph) {
	for _, part := range parts {
		g = glyph{g.seen + part.seen, g.raw + part.raw}
	}
	return g
}

// row is a line of a generated file. Its word is unique in the file.
type row struct{ head, word, tail, ending glyph }

func joinRows(rows []row) (g glyph) {
	for _, r := range rows {
		g = join(g, r.head, r.word, r.tail, r.ending)
	}
	return g
}

// editAtRandom returns a call, and the rows that it must leave.
func editAtRandom(rng *rand.Rand, f format, rows []row, word func() glyph) (args, []row) {
	i := rng.IntN(len(rows))
	j := i + rng.IntN(len(rows)-i)
	old, last := slices.Clone(rows), len(rows)-1
	switch mode := rng.IntN(7); mode {
	case 0:
		rows[i].word = word()
		return swap(old[i].word.seen, rows[i].word.seen), rows
	case 1, 2: // a block is given whole, with changes on both sides of some noise
		rows[i].word, rows[j].word = word(), word()
		rows[j].tail = join(rows[j].tail, f.ascii("!"))
		if mode == 1 {
			return swap(joinRows(old[i:j+1]).seen, joinRows(rows[i:j+1]).seen), rows
		}
		return args{"from": i + 1, "to": j + 1, "content": joinRows(rows[i : j+1]).seen}, rows
	case 3:
		added := word()
		rows[i].word = join(rows[i].word, added)
		return swap(old[i].word.seen, added.seen).in("insert"), rows
	case 4:
		if j == last && i > 0 && rows[j].ending.raw == "" {
			rows[i-1].ending = glyph{}
		}
		return args{"from": i + 1, "to": j + 1}.in("delete"), slices.Delete(rows, i, j+1)
	default:
		call := args{"from": i + 1}.in("insert")
		if mode == 5 {
			i, call = last, args{}.in("append")
		}
		added := row{word: word(), ending: rows[i].ending}
		if added.ending.raw == "" {
			rows[i].ending = f.ascii("\n")
			if i > 0 {
				rows[i].ending = rows[i-1].ending
			}
		}
		call["content"] = added.word.seen
		return call, slices.Insert(rows, i+1, added)
	}
}

func TestEditChangesOnlyTheBytesAskedFor(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 0))
		f, words := formats()[seed%uint64(len(formats()))], 0
		word := func() glyph {
			words++
			return join(f.ascii(fmt.Sprint("<", words)), f.glyphs[0], f.ascii(">"))
		}
		noise := func() (g glyph) {
			for range rng.IntN(3) {
				g = join(g, f.glyphs[rng.IntN(len(f.glyphs))], f.ascii([]string{" ", "\t", "x", "\rx"}[rng.IntN(4)]))
			}
			return g
		}
		rows := make([]row, 1+rng.IntN(8))
		for i := range rows {
			rows[i] = row{noise(), word(), noise(), f.ascii([]string{"\n", "\r\n"}[rng.IntN(2)])}
		}
		if rng.IntN(2) == 0 {
			rows[len(rows)-1].ending = glyph{}
		}
		a.put("f", f.bom+joinRows(rows).raw)
		a.Forget()
		a.ok("read", args{"encoding": f.encoding})

		// One read must do for several edits.
		for step := 0; step < 3 && len(rows) > 0; step++ {
			before := a.get("f")
			var call args
			call, rows = editAtRandom(rng, f, rows, word)
			_, err := a.call("edit", call)
			if got, want := a.get("f"), f.bom+joinRows(rows).raw; err != nil || got != want {
				t.Fatalf("seed %d: %#v: %v\nfile %q\ngot  %q\nwant %q", seed, call, err, before, got, want)
			}
		}
	}
}

func FuzzMatch(f *testing.F) {
	f.Add("foo\r\nbar\r\n", "foo\n", "a\nb")
	f.Add("a=1\n\x99\n", "1\n\uFFFD", "2\n\uFFFD")
	f.Add("\tif a {\n\t\tb \n\t}", "  if a {\n    b\n  }\n", "  if c {\n      d\n}")
	f.Add("“a”\u00a0– b", `"a" -`, `"c" -`)
	f.Add("aaa", "aa", "")
	f.Add("a\n\n b", "\nb\n", "\n")
	f.Fuzz(func(t *testing.T, file, search, content string) {
		doc, err := newDocument([]byte(file), charset{})
		search, content = plain(search), plain(content)
		if err != nil || search == "" {
			t.Skip()
		}
		s, note, err := match(doc.text, search, content)
		first, last := strings.Index(doc.text, search), strings.LastIndex(doc.text, search)
		switch {
		case first != last:
			if err == nil {
				t.Fatalf("took one of several matches: %+v", s)
			}
		case first >= 0:
			if err != nil || note != "" || s != (splice{first, first + len(search), content}) {
				t.Fatalf("the one match at %d gave %+v, %q, %v", first, s, note, err)
			}
		case err == nil:
			words := strings.Fields
			if strings.HasPrefix(note, lookAlikeNote) {
				words = func(s string) []string { return strings.Fields(strings.Map(plainLook, s)) }
			}
			if note == "" || !slices.Equal(words(doc.text[s.start:s.end]), words(search)) ||
				!slices.Equal(words(s.with), words(content)) {
				t.Fatalf("a loose match overlooked more than space, or did not say so: %+v, %q", s, note)
			}
		}
		// A splice may join stray bytes into a character or a BOM,
		// as it may join a lone CR to an LF.
		want := doc.text[:s.start] + s.with + doc.text[s.end:]
		after, err := doc.revise(s)
		if err == nil && !strings.ContainsAny(doc.text+content, "\r\uFFFD\uFEFF") && after.text != want {
			t.Fatalf("the text became %q, want %q", after.text, want)
		}
		for _, mode := range []string{modeReplace, modeInsert} {
			rev, err := request{mode: mode, search: search, content: content}.revision(doc.text)
			if err != nil {
				continue
			}
			spare := *doc
			if d, err := newDraft("f", &spare, []revision{rev}); err == nil && d.change != nil {
				contains(t, d.report("f", 1000), "Edited f")
			}
		}
	})
}
