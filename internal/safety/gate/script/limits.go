package script

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Limits on the work that one line can cause.
const (
	maxDepth   = 8        // of scripts within scripts
	maxNesting = 100      // of brackets and substitutions, and of the braces in one word
	maxTree    = 10_000   // the height of the syntax tree, to which each && or | adds
	maxFrames  = 5_000    // of the stack while parsing, which is ample for maxNesting
	maxLine    = 1 << 20  // no system starts a longer command
	maxWords   = 1 << 16  // after braces are expanded
	maxWork    = 16 << 20 // bytes parsed, expanded and printed
	wordCost   = 64       // the work that a word counts for, besides its bytes
)

var (
	errTooDeep  = errors.New("it is nested too deeply")
	errTooLarge = errors.New("it is too long, or expands to too much")
)

// shallowReader feeds the parser, which recurses without limit but reads a little at a time.
// Failing a read once the stack is deep stops every kind of nesting, and counts no quoted bracket.
type shallowReader struct{ io.Reader }

func (s shallowReader) Read(buffer []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return s.Reader.Read(buffer)
}

// Tree parses a line of bash, unless it is past the limits within which a tree is safe to walk.
func Tree(line string) (*syntax.File, error) {
	if len(line) > maxLine {
		return nil, errTooLarge
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(line)}, "")
	if err != nil {
		return nil, err
	}
	if tooDeep(file) {
		return nil, errTooDeep
	}
	return file, nil
}

func tooDeep(root syntax.Node) (deep bool) {
	nesting := []int{0} // at each node from the root to the current one
	syntax.Walk(root, func(node syntax.Node) bool {
		level := nesting[len(nesting)-1]
		switch node.(type) {
		case nil: // the end of a node
			nesting = nesting[:len(nesting)-1]
			return true
		case *syntax.Subshell, *syntax.Block, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ParamExp,
			*syntax.ArithmExp, *syntax.ParenArithm, *syntax.ParenTest:
			level++
		}
		deep = deep || level > maxNesting || len(nesting) > maxTree
		if !deep {
			nesting = append(nesting, level)
		}
		return !deep
	})
	return deep
}

// braces counts the unquoted opening braces of a word.
func braces(w *syntax.Word) (count int) {
	for _, part := range w.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			count += strings.Count(literal.Value, "{")
		}
	}
	return count
}
