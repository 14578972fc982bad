package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// filesEach is how many files a random child deletes, and how many it creates.
const filesEach = 8

// randomChild adds a line to shared.txt, replaces a folder with another, and turns a file
// into a folder. It has each of its faults until it is told of it.
type randomChild struct {
	name string
	part int // of shared.txt. Two that write in one part conflict

	rude       bool // the reviewer rejects its work
	stubborn   bool // and it never mends that
	trespasses bool // it changes a file that it was not granted
	lazy       bool // it leaves conflict markers
}

func newRandomChild(name string, random *rand.Rand) randomChild {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	return randomChild{name, 1 + random.IntN(2), oneIn(3), oneIn(6), oneIn(3), oneIn(2)}
}

func (c randomChild) line() string { return "child " + c.name + "\n" }

func (c randomChild) before() map[string]string { return c.files("old-", "swap-"+c.name) }
func (c randomChild) after() map[string]string  { return c.files("new-", "swap-"+c.name+"/in") }

func (c randomChild) files(folder, swapped string) map[string]string {
	files := map[string]string{swapped: c.name + "\n"}
	for i := range filesEach {
		files[fmt.Sprintf("%s%s/%d", folder, c.name, i)] = fmt.Sprintln(folder, i)
	}
	return files
}

func (c randomChild) wholeIn(files map[string]string) bool {
	return strings.Contains(files["shared.txt"], c.line()) && hasAll(files, c.after())
}

func (c randomChild) absentFrom(files map[string]string) bool { return hasAll(files, c.before()) }

func hasAll(files, these map[string]string) bool {
	for name, content := range these {
		if files[name] != content {
			return false
		}
	}
	return true
}

// reached reports whether a merge has deleted or created the child's nth file.
func (c randomChild) reached(w *celltest.World, n int) bool {
	if n < filesEach {
		return !w.Exists(fmt.Sprintf("old-%s/%d", c.name, n))
	}
	return w.Exists(fmt.Sprintf("new-%s/%d", c.name, n-filesEach))
}

// reply does all the work in one command, which may be cut short and run again.
func (c randomChild) reply(r *llmtest.Request) llmtest.Reply {
	if last := r.Last(); last.Role == llmtest.Tool && strings.Contains(last.Text, "all done") {
		return llmtest.Say("Report of " + c.name + ".")
	}
	told := func(words string) bool { return strings.Contains(r.Text(), words) }
	script := []string{"set -e", "n=" + c.name, "rm -f draft"}
	if !c.lazy || told("still marked") { // keep the lines of both sides
		script = append(script, `for f in $(grep -rl '^[<=>]' shared.txt old-* 2>&-); do `+
			`awk '!/^[<=>]/ && !seen[$0]++' $f >draft; mv draft $f; done`)
	}
	script = append(script,
		fmt.Sprintf(`grep -qx "child $n" shared.txt || { sed "/^part %d/a child $n" shared.txt >draft; `+
			"mv draft shared.txt; }", c.part),
		"[ -d swap-$n ] || rm -f swap-$n", "mkdir -p swap-$n new-$n", "echo $n >swap-$n/in",
		fmt.Sprintf("for i in $(seq 0 %d); do echo new- $i >new-$n/$i; done", filesEach-1),
		"rm -f old-$n/?", "rmdir old-$n 2>&- || true")
	if c.stubborn || c.rude && !told("too rude") {
		script = append(script, "echo rude >>new-$n/0")
	}
	if c.trespasses && !told("not yours to change") {
		script = append(script, "echo mine >locked.txt")
	} else if c.trespasses {
		script = append(script, "echo locked >locked.txt")
	}
	return runs(strings.Join(append(script, "echo all done"), "; "))
}
