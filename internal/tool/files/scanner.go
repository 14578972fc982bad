package files

import (
	"bufio"
	"bytes"
	"errors"
	"hash/maphash"
	"io"
)

// scanner reads lines of any length in constant memory.
type scanner struct {
	in       *bufio.Reader
	hash     maphash.Hash
	verbatim bool // base64 is kept as it is

	// The line that scan found, without its ending.
	head     []byte // its first bytes
	size     int
	abridged bool // head has a run of base64 as its size
	run      base64Run
}

// scan reads the next line and keeps up to keep bytes of it. It returns
// [io.EOF] when there is none.
func (s *scanner) scan(keep int) error {
	s.hash.Reset()
	s.head, s.size, s.abridged = s.head[:0], 0, false
	for {
		piece, err := s.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case err == nil:
			piece = bytes.TrimSuffix(piece[:len(piece)-1], []byte("\r"))
		case more && piece[len(piece)-1] == '\r': // it may be half of a CRLF
			piece = piece[:len(piece)-1]
			_ = s.in.UnreadByte() // cannot fail after a read
		case !more && (err != io.EOF || s.size+len(piece) == 0):
			return err
		}
		s.hash.Write(piece)
		if s.verbatim || !more && s.size == 0 && len(piece) < minBase64 {
			s.head = append(s.head, piece[:min(len(piece), keep-len(s.head))]...)
		} else {
			s.abridge(piece, keep)
		}
		s.size += len(piece)
		if !more {
			s.endRun()
			return nil
		}
	}
}

// skip passes over up to n lines, and returns how many there were.
func (s *scanner) skip(n int) (int, error) {
	skipped, partial := 0, 0
	for skipped < n {
		if _, err := s.in.Peek(1); err == io.EOF {
			return skipped + partial, nil
		} else if err != nil {
			return 0, err
		}
		block, _ := s.in.Peek(s.in.Buffered())
		size, lines := len(block), bytes.Count(block, []byte("\n"))
		if lines >= n-skipped {
			size, lines = 0, n-skipped
			for range lines {
				size += bytes.IndexByte(block[size:], '\n') + 1
			}
		}
		skipped, partial = skipped+lines, 0
		if block[size-1] != '\n' {
			partial = 1
		}
		_, _ = s.in.Discard(size) // it is all buffered
	}
	return skipped, nil
}
