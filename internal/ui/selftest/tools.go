package selftest

import (
	"fmt"
	"strings"
)

func checkLs(w *world) string {
	w.write("a.txt", "hello")
	w.write("src/deep.txt", "")
	w.call("ls", `{}`).has("[dir ] src", "[file] a.txt  5 bytes").lacks("deep.txt")
	return "lists one level, with sizes"
}

func checkRead(w *world) string {
	w.write("a.txt", "first\r\nsecond 世界\r\nthird\r\n")
	w.call("read", `{"path":"a.txt","offset":1,"limit":1}`).has("2: second 世界").lacks("first", "third", "\r")
	w.write("wide.txt", "\xff\xfeh\x00i\x00")
	w.call("read", `{"path":"wide.txt"}`).has("1: hi")
	return "reads a range of lines, CRLF and UTF-16"
}

func checkWrite(w *world) string {
	w.call("write", `{"path":"new/a.txt","content":"one\n"}`)
	w.wantFile("new/a.txt", "one\n")
	w.write("unread.txt", "one\n")
	w.call("write", `{"path":"unread.txt","content":"two\n"}`).has("read it first")
	w.wantFile("unread.txt", "one\n")
	return "creates a file and its folder, and replaces none unread"
}

func checkEdit(w *world) string {
	const (
		before = "\ufeffone\r\ntwo\r\nsame\r\nsame"
		after  = "\ufeffone\r\n2a\r\n2b\r\nsame\r\nsame"
		edit   = `{"path":"a.txt","search":"two","content":"2a\n2b"}`
	)
	w.write("a.txt", before)
	w.call("edit", edit).has("read first")
	w.call("read", `{"path":"a.txt"}`)
	w.call("edit", `{"path":"a.txt","search":"same","content":"other"}`)
	w.wantFile("a.txt", before)
	w.call("edit", edit)
	w.wantFile("a.txt", after)
	w.slash(w.app, "/undo")
	w.wantFile("a.txt", before)
	return "needs a read and one match, changes only those bytes, and can be undone"
}

func checkPatch(w *world) string {
	apply := func(lines ...string) {
		patch := "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"
		w.call("apply_patch", fmt.Sprintf(`{"input":%q}`, patch))
	}
	w.write("a.txt", "one\r\ntwo\r\n")
	w.write("old.txt", "old\n")
	apply("*** Add File: new.txt", "+new", "*** Update File: a.txt", "@@", "-absent", "+2")
	w.wantNoFile("new.txt")
	apply("*** Add File: new.txt", "+new", "*** Delete File: old.txt",
		"*** Update File: a.txt", "*** Move to: src/a.txt", "@@", " one", "-two", "+2")
	w.wantFile("new.txt", "new\n")
	w.wantFile("src/a.txt", "one\r\n2\r\n")
	w.wantNoFile("old.txt")
	w.wantNoFile("a.txt")
	return "adds, changes, moves and deletes files, all or none"
}

func checkRg(w *world) string {
	w.write(".gitignore", "built.txt\n")
	w.write("built.txt", "needle 1\n")
	w.write("src/a.txt", "hay\nneedle 42\n")
	w.call("rg", `{"pattern":"needle \\d+"}`).has("a.txt ===", "2: needle 42").lacks("built.txt", "hay")
	return "finds a pattern, and follows .gitignore"
}

func checkFind(w *world) string {
	w.write("src/deep/a.go", "abc")
	w.write("src/b.txt", "")
	w.call("find", `{"pattern":"*.go"}`).has("a.go  3 bytes").lacks("b.txt")
	return "matches a glob at any depth"
}

func checkExec(w *world) string {
	w.needShell()
	w.write("a.txt", "from the workspace\n")
	w.exec("cat a.txt; exit 3").has("from the workspace", "exitcode=3")
	w.wantQuestions(1)
	return "asks, runs in the workspace, and returns output and exit code"
}

func checkGitUndo(w *world) string {
	w.needShell()
	w.needGit()
	w.write("~/.gitconfig", "[user]\nname = cell\nemail = cell@localhost\n")
	w.write("a.txt", "one\n")
	w.exec("git init -q; git add a.txt; git commit -qm first").has("exitcode=0")
	w.exec("git mv a.txt b.txt; git commit -qm second").has("exitcode=0")
	w.wantFile("b.txt", "one\n")
	w.slash(w.app, "/undo")
	w.wantFile("a.txt", "one\n")
	w.wantNoFile("b.txt")
	w.exec("git log --format=%s; git ls-files").has("first", "a.txt").lacks("second", "b.txt")
	return "takes back a commit: the files, the branch and the index"
}
