package match

import (
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// state is the offset of a row in the DFA's table, or one of the two marks.
type state uint32

const (
	unknown   state = iota // the transition has not been worked out
	matched                // a match ended just before this character
	lineStart              // the first row
)

// maxCache bounds a DFA's memory, in bytes. A full one starts afresh, so at
// worst a character costs one pass over the program.
const maxCache = 2 << 20

// A node is what a state stands for. Whether an assertion such as \b holds
// depends on the next character, so threads wait before their assertions, and a
// match is seen one character late. The newline makes that work at a line's end.
type node struct {
	before  rune   // the kind of the last character: -1 (none), 'a' (word) or ' '
	threads string // sorted places in the program, four bytes each
}

type dfa struct {
	ctx      context.Context
	prog     *syntax.Prog
	alphabet *alphabet

	table  []state // indexed by state plus class
	nodes  []node
	states map[node]state
	room   int // what is left of the cache
	limit  int

	seen        []bool // scratch for advance
	todo, found []uint32
}

func newDFA(ctx context.Context, prog *syntax.Prog, a *alphabet) *dfa {
	d := &dfa{ctx: ctx, prog: prog, alphabet: a, limit: maxCache, seen: make([]bool, len(prog.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.table = append(d.table[:0], make([]state, lineStart)...)
	d.nodes, d.states, d.room = nil, map[node]state{}, d.limit
	d.intern(node{before: -1})
}

// run reads text from state s. It returns where the first match ends, or else
// -1 and the state to go on from.
func (d *dfa) run(s state, text []byte) (state, int) {
	for i := 0; ; {
		s, i = d.glide(s, text, i)
		if i == len(text) {
			return s, -1
		}
		r, size := utf8.DecodeRune(text[i:])
		class := int(d.alphabet.ofByte[text[i]])
		if class == 0 {
			class = d.alphabet.class(r)
		}
		next := d.table[int(s)+class]
		if next == unknown {
			if d.ctx.Err() != nil {
				return lineStart, -1
			}
			next = d.learn(s, class, r)
		}
		if next == matched {
			return lineStart, i
		}
		s, i = next, i+size
	}
}

// glide is the hot loop: it follows known transitions over ASCII.
func (d *dfa) glide(s state, text []byte, i int) (state, int) {
	table, classes := d.table, &d.alphabet.ofByte
	for ; i < len(text); i++ {
		next := table[s+state(classes[text[i]])]
		if next < lineStart {
			break
		}
		s = next
	}
	return s, i
}

// learn works out and records where r leads from s.
func (d *dfa) learn(s state, class int, r rune) state {
	from := d.nodes[int(s-lineStart)/d.alphabet.size()]
	if d.room < 0 {
		d.reset()
		s = d.intern(from)
	}
	next := matched
	if to, isMatch := d.advance(from, r); !isMatch {
		next = d.intern(to)
	}
	d.table[int(s)+class] = next
	return next
}

func (d *dfa) intern(n node) state {
	s, ok := d.states[n]
	if !ok {
		s = state(len(d.table))
		d.table = append(d.table, make([]state, d.alphabet.size())...)
		d.nodes, d.states[n] = append(d.nodes, n), s
		d.room -= 4*d.alphabet.size() + len(n.threads) + 64
	}
	return s
}

// advance moves every thread, and a new one from the program's start, over r.
func (d *dfa) advance(from node, r rune) (to node, isMatch bool) {
	if r == '\n' {
		r = -1 // each line is a text of its own
	}
	holds := syntax.EmptyOpContext(from.before, r)
	clear(d.seen)
	d.todo, d.found = append(d.todo[:0], uint32(d.prog.Start)), d.found[:0]
	for pc := range slices.Chunk([]byte(from.threads), 4) {
		d.todo = append(d.todo, binary.NativeEndian.Uint32(pc))
	}
	for i := 0; i < len(d.todo); i++ {
		pc := d.todo[i]
		if d.seen[pc] {
			continue
		}
		d.seen[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return node{}, true
		case syntax.InstAlt, syntax.InstAltMatch:
			d.todo = append(d.todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			d.todo = append(d.todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				d.todo = append(d.todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				d.found = append(d.found, inst.Out)
			}
		}
	}
	return newNode(r, d.found), false
}

func newNode(before rune, threads []uint32) node {
	switch {
	case before < 0:
		return node{before: -1}
	case syntax.IsWordChar(before):
		before = 'a'
	default:
		before = ' '
	}
	slices.Sort(threads)
	packed := make([]byte, 0, 4*len(threads))
	for _, pc := range slices.Compact(threads) {
		packed = binary.NativeEndian.AppendUint32(packed, pc)
	}
	return node{before, string(packed)}
}
