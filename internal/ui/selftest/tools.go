package selftest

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
	w.write("a.txt", "from the workspace\n")
	w.exec("cat a.txt; exit 3").has("from the workspace", "exitcode=3")
	w.wantQuestions(1)
	return "asks, runs in the workspace, and returns output and exit code"
}
