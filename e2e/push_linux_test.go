package e2e

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// pushWorld has a remote origin, which takes a password that the jail hides. It returns that remote's URL.
func pushWorld(t *testing.T) (*celltest.World, string) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.OutsideTemp(), celltest.AnyBreaks())
	withOrigin(w)
	backend := &cgi.Handler{
		Path: celltest.Need(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + w.Root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "dummy" {
			out.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(out, r)
	}))
	t.Cleanup(server.Close)
	w.Write("~/.git-credentials", strings.Replace(server.URL, "//", "//me:dummy@", 1)+"\n")
	w.Write("~/.gitconfig", "[credential]\nhelper = store\n")
	w.Git("remote", "add", "origin", server.URL+"/origin.git")
	w.Set("sandbox_mode", "auto")
	return w, server.URL + "/origin.git"
}

func pushed(w *celltest.World) string { return w.Git("-C", "../origin.git", "branch") }

func TestPushIsOneQuestion(t *testing.T) {
	w, url := pushWorld(t)
	w.Write("sub/file", "")
	w.Script(execCall("git push origin main:flag", false), llmtest.Say("done"))
	w.Run("--yes", "--allow", "git push", "-p", "go").WantAnswer("done")
	celltest.Contains(t, w.LastRequest().LastResult(), "needs an approval", url)

	w.Script(execCall("git push -u origin main:one", false), llmtest.Say("First."),
		execCall("cd sub && git push origin main:two 2>&1", false), llmtest.Say("Second."))
	term := w.Terminal()
	term.Enter("go")
	waitQuestion(term, "/a")
	celltest.Contains(t, term.Screen(), url)
	converse(term, "a", "First.")
	leaveTerminal(term)
	converse(w.Terminal(), "again", "Second.")
	celltest.Contains(t, pushed(w), "one", "two")
	celltest.Lacks(t, pushed(w), "flag")
	celltest.Contains(t, w.Git("config", "branch.main.merge"), "one")
}

func TestPushRuleCoversOnlyPlainPushes(t *testing.T) {
	w, url := pushWorld(t)
	local := w.Path("../origin.git")
	w.Set("allow", []string{"push:" + url, "push:" + local, "push:" + w.Path("inner.git")})
	w.Git("init", "-q", "nested")
	w.Git("-C", "nested", "remote", "add", "origin", url)
	w.Git("init", "-q", "--bare", "inner.git")
	w.Git("remote", "add", "other", url)
	w.Git("remote", "set-url", "--push", "other", url+"2")
	cases := [][2]string{
		{"git push " + local + " main:local", "exitcode=0"},
		{"git push other main", url + "2"},
		{"git push -f origin main:no", "overwrite or delete"},
		{"git push origin +main:no", "overwrite or delete"},
		{"git push origin :local", "overwrite or delete"},
		{"git push origin --del local", "the option --del"},
		{"git push origin main:no --receive-pack=true", "the option --receive-pack"},
		{"git -c a.b=c push origin main:no", "the option -c"},
		{"git -C nested push origin main:no", "not the workspace's own"},
		{"git push " + w.Path("inner.git") + " main", "hooks of the repository"},
		{"touch made && git push origin main:no", "send it alone"},
		{"git push origin main:no | cat", "send it alone"},
		{"git push origin $(echo main:no)", "send it alone"},
		{"git push origin *", "send it alone"},
		{"GIT_SSH=x git push origin main:no", "send it alone"},
		{"./git push origin main:no", "send it alone"},
	}
	var calls []llmtest.Reply
	for _, c := range cases {
		calls = append(calls, execCall(c[0], false))
	}
	for i, result := range (jailWorld{World: w, t: t}).run(calls) {
		celltest.Contains(t, result, cases[i][1])
	}

	const line = "git push origin main:no"
	for _, c := range [][3]string{
		{"core.hooksPath", ".husky", "any hooks in"}, {"include.path", "../shared", "reads settings from"},
		{"remote.origin.mirror", "true", "overwrite or delete"},
	} {
		w.Git("config", c[0], c[1])
		celltest.Contains(t, inMode(w, "auto", execCall(line, false)), "needs an approval", c[2])
		w.Git("config", "--unset", c[0])
	}
	if err := os.Symlink(w.Write("~/notes", ""), w.Path(".git/logs/refs/link")); err != nil {
		t.Fatal(err)
	}
	celltest.Contains(t, inMode(w, "auto", execCall(line, false)), "needs an approval", "through a link")
	w.Write(".git/hooks/pre-push", "")
	celltest.Contains(t, inMode(w, "auto", execCall(line, false)), "needs an approval", "pre-push")
	celltest.Contains(t, inMode(w, "edit-only", execCall(line, false)), "needs an approval", "change history")
	if got := pushed(w); got != "  local\n* main\n" || w.Exists("made") {
		t.Errorf("something ran; the remote has %q", got)
	}
}

func TestPushFindsHooksFromTheTopOfTheWorkTree(t *testing.T) {
	w, url := pushWorld(t)
	w.Set("allow", []string{"push:" + url})
	w.Git("config", "core.hooksPath", "../hooks")
	w.Write("sub/file", "")
	if err := os.Chmod(w.Write("hooks/pre-push", "#!/bin/sh\nexit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	celltest.Contains(t, inMode(w, "auto", execCall("cd sub && git push origin main:sent", false)), "exitcode=0")
	celltest.Contains(t, pushed(w), "sent")
}

func TestPushByRuleKeepsClearOfTheJail(t *testing.T) {
	w, url := pushWorld(t)
	w.Set("allow", []string{"push:" + url})
	if err := os.Chmod(w.Write("bin/git", "#!/bin/sh\ntouch ran\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	w.Setenv("PATH", w.Path("bin")+":"+os.Getenv("PATH"))
	w.Script(execCall("sleep 600", true), execCall("git push origin main:plain", false),
		execCall("git push -u origin main:tracked", false))
	term := w.Terminal()
	term.Enter("go")
	waitQuestion(term, "")
	celltest.Contains(t, term.Screen(), ".git/config")
	if got := pushed(w); got != "* main\n  plain\n" || w.Exists("ran") {
		t.Errorf("the remote has %q; the workspace's git ran: %t", got, w.Exists("ran"))
	}
}
