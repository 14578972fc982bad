package files

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func atLine(n int, content string) args { return args{"from": n, "content": content} }

func TestNumbersInOneReply(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*agent){
		"moved lines get their new numbers": func(a *agent) {
			a.ok("edit", atLine(9, "a\nb\nc\nd\ne"))
			a.refused("edit", atLine(12, "x"), "moved line 12 to line 16", "from=16 to=16")
			a.refused("edit", atLine(12, "x").in("insert"), "from=16")
			a.refused("edit", args{"from": 8, "to": 10}.in("delete"), "in doubt")
			a.ok("edit", swap("line 13", "y"))
			a.NextReply()
			contains(a.tb, a.ok("edit", atLine(16, "x")), "    16: x")
			contains(a.tb, a.get("f"), "e\nline 10\nline 11\nx\ny\n")
		},
		"a read in between has not been seen": func(a *agent) {
			a.ok("edit", swap("line 3\n", ""))
			a.ok("read", args{})
			a.refused("edit", atLine(20, "x"), "from=19")
		},
		"nor has one after a command": func(a *agent) {
			a.put("f", "top\n"+lines(20))
			a.ok("read", args{})
			a.refused("edit", atLine(5, "x"), "before the read in this reply")
			a.refused("write", args{"content": "x"}, "changed since")
			a.NextReply()
			a.ok("edit", atLine(5, "x"))
		},
		"from the bottom up": func(a *agent) {
			a.ok("edit", atLine(12, "x\ny").in("insert"))
			a.ok("edit", atLine(12, "p\nq"))
			a.ok("edit", args{"from": 10, "to": 11}.in("delete"))
			a.ok("edit", atLine(0, "top").in("insert"))
			a.refused("edit", atLine(1, "x"), "from=2")
			contains(a.tb, a.get("f"), "top\nline 1\n", "line 9\np\nq\nx\ny\nline 13\n")
		},
		"numbers that hold": func(a *agent) {
			a.ok("edit", atLine(2, "two"))
			a.ok("edit", atLine(2, "TWO"))
			a.ok("edit", args{"from": 5}.in("delete"))
			a.ok("edit", swap("line 3", "a\nb"))
			a.ok("edit", atLine(9, "nine"))
			contains(a.tb, a.get("f"), "line 8\nnine\nline 10")
		},
		"every match of replace_all moves what is below": func(a *agent) {
			a.ok("edit", all("line 2", "\nline 2"))
			a.ok("edit", atLine(1, "x"))
			a.refused("edit", atLine(19, "x"), "from=20")
		},
		"a write numbers the lines anew": func(a *agent) {
			a.ok("edit", atLine(1, "a\nb"))
			a.ok("write", args{"content": "p\nq\n"})
			a.ok("edit", atLine(2, "r"))
			a.holds("f", "p\nr\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := having(t, lines(20))
			a.NextReply()
			a.oneReply = true
			test(a)
		})
	}
}

func TestNumbersMeanTheLinesThatWereSeen(t *testing.T) {
	t.Parallel()
	a, made := newAgent(t), 0
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		want := slices.Collect(strings.Lines(lines(12)))
		a.put("f", lines(12))
		a.Forget()
		a.ok("read", args{})
		a.NextReply()
		a.oneReply = true
		for _, i := range rng.Perm(12)[:5] {
			content := strings.Repeat(fmt.Sprintln("new", i), rng.IntN(3))
			if _, err := a.call("edit", atLine(i+1, content)); err == nil {
				want[i] = content
				made++
			}
		}
		a.holds("f", strings.Join(want, ""))
	}
	if made < 120 {
		t.Errorf("only %d of 300 edits were made", made)
	}
}
