package files

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"cell/internal/sys/text"
)

// charset is how a file's bytes stand for text. The zero value is UTF-8.
type charset struct {
	name  string
	codec encoding.Encoding // nil for UTF-8, whose bytes are used as they are
}

// charsetNamed looks an encoding up by its WHATWG label.
func charsetNamed(name string) (charset, error) {
	if name == "" {
		return charset{}, nil
	}
	for _, label := range []string{name, strings.ReplaceAll(name, "_", "-"), strings.ReplaceAll(name, "-", "")} {
		codec, err := htmlindex.Get(label)
		if codec == unicode.UTF8 {
			return charset{}, nil
		}
		if err == nil && codec != encoding.Replacement {
			name, err = htmlindex.Name(codec)
			return charset{name, codec}, err
		}
	}
	return charset{}, fmt.Errorf("unknown encoding %q was ignored; try utf-16le, gbk, big5, shift_jis, euc-kr or latin1",
		text.Head(name, 20))
}

// orBOM returns what the BOM at the start of a file says, and its length. With
// no BOM it returns c.
func (c charset) orBOM(head []byte) (charset, int) {
	starts := func(bom string) bool { return bytes.HasPrefix(head, []byte(bom)) }
	switch {
	case starts("\xef\xbb\xbf"):
		return charset{}, 3
	case starts("\xff\xfe\x00\x00"):
		return charset{"utf-32le", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}, 4
	case starts("\x00\x00\xfe\xff"):
		return charset{"utf-32be", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}, 4
	case starts("\xff\xfe"):
		return charset{"utf-16le", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}, 2
	case starts("\xfe\xff"):
		return charset{"utf-16be", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}, 2
	}
	return c, 0
}

// sniffLen is how much of a file decides whether it is text; git uses the same.
const sniffLen = 8000

// binary reports whether a file that starts with head is not text.
func (c charset) binary(head []byte) bool {
	wide := strings.HasPrefix(c.name, "utf-")
	return !wide && bytes.IndexByte(head[:min(len(head), sniffLen)], 0) >= 0
}

// encode turns UTF-8 into the file's bytes.
func (c charset) encode(s string) (string, error) {
	if c.codec == nil {
		return s, nil
	}
	encoder := c.codec.NewEncoder()
	raw, err := encoder.String(s)
	if err != nil {
		for _, r := range s {
			if _, err := encoder.String(string(r)); err != nil {
				return "", fmt.Errorf("its encoding, %s, cannot hold %q; nothing was changed", c.name, r)
			}
		}
	}
	return raw, err
}
