package gate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

// bench is a gate in a throw-away home, at which every question gets a yes.
type bench struct {
	Gate
	policy Policy
	jail   bool
	asked  []chat.Question
}

func newBench(t testing.TB, policy Policy) *bench {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"work/.git/config", "work/.env", "work/.env.example", "work/build/x", "work/venv/.env/x", ".ssh/id_rsa"} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	ws, err := workspace.New(workspace.Options{Dir: home + "/work", Home: home, DataRoot: home + "/.cell"})
	if err = errors.Join(err, os.Symlink("../.ssh/id_rsa", home+"/work/link")); err != nil {
		t.Fatal(err)
	}
	b := &bench{policy: policy, jail: true}
	b.Gate = Gate{
		Workspace: ws, Policy: func() Policy { return b.policy }, HasJail: func() bool { return b.jail },
		Ask: func(_ context.Context, q chat.Question) chat.Answer {
			b.asked = append(b.asked, q)
			return chat.Answer{Verdict: chat.Yes}
		},
	}
	return b
}

// The verdicts.
const (
	runs    = "runs"
	asks    = "asks"
	twice   = "asks twice"
	person  = "asks a person"
	refuses = "refuses"
)

func (b *bench) decide(plan *tool.Plan) string {
	b.asked = nil
	switch err := b.Decide(context.Background(), chat.Source{}, "tool", plan); {
	case err != nil:
		return refuses
	case len(b.asked) == 0:
		return runs
	case b.asked[0].PersonOnly:
		return person
	case b.asked[0].Twice:
		return twice
	}
	return asks
}

func (b *bench) exec(line string) *tool.Plan {
	return &tool.Plan{Subject: line, Command: &tool.Command{Line: line, Dir: b.Workspace.Dir}}
}

func (b *bench) want(t *testing.T, verdicts map[string][]string) {
	t.Helper()
	for want, lines := range verdicts {
		for _, line := range lines {
			if got := b.decide(b.exec(line)); got != want {
				t.Errorf("%q: the gate %s, want it %s; %+v", line, got, want, b.asked)
			}
		}
	}
}

func TestEveryPartMustBeAllowed(t *testing.T) {
	newBench(t, Policy{Mode: chat.FullAccess, Allow: []string{"git", "head", "go test *", "find"}}).want(t, map[string][]string{
		runs: {
			"git log | head -3", "git log; head x &\ngit diff || (git status)", `"git" 'log' "$(git rev-parse HEAD)" $x`,
			"go test ./... 2>&1 >/dev/null", "head <x", "head <<EOF\ntext\nEOF", "git log # touch x",
			"timeout 10 go test", "env git log", "bash -ec 'git log'", "git ls-files | xargs -n 1 head",
			`for f in *.go; do head "$f"; done`, "time go test", `find . -exec head {} \;`, "git diff <(head a)",
		},
		asks: {
			"git log && touch x", "git log $(touch x)", "git log\ntouch x", "git log `touch x`", "git log <(touch x)",
			"head <<EOF\n$(touch x)\nEOF", "if git log; then touch x; fi", "git() { touch x; }; git",
			"go vet", "go testx", "gitk", "./git log", "./env git log", "go $x", "{touch,x}", "# nothing",
			"git log > x", "git log >> x", "git log &> x", "git log >& x", "head <> x",
			"PAGER=x git log", "PATH=.; git log", "export PATH=.; git log", "env PAGER=x git log", "for PATH in .; do git log; done",
			"git log ${PATH:=.}", "git log $((PATH=1))", "[[ 'a[$(touch x)]' -eq 1 ]] && git log", "git log ${x@P}",
			"$cmd log", "g?t log", "$(head x) log", "git log '", "env", "env -S 'touch x' git",
			"sh -c 'touch x'", `sh -c "$x"`, "sh script", "eval touch x", "head x | xargs touch", "head x | sh",
			"head x | xargs -I% sh -c 'head %'", "timeout $x git log", `find . -exec touch {} \;`,
		},
		twice: {"git commit -m x", "git -C . push", "git {push,}", "git $x", "head x | xargs git", "sudo git log"},
	})
}

func TestAutoallowStopsOnlyAtRisksAndSecrets(t *testing.T) {
	newBench(t, Policy{Mode: chat.FullAccess, Autoallow: true}).want(t, map[string][]string{
		runs: {
			"go test ./...", "git diff main..HEAD", "tail app/logs/x.log", "cd build && cmake ..", "cat src/config.json",
			`grep "rm -rf" notes.txt`, "echo git push", "git log --grep commit", "rm x", "rm --verbose x", "cat ../notes", "cp ../a b",
			"cd build && touch ../x", "cat .env.example", "grep '.*' x", "cat .eslint*", "ls ~/.ssh", "cat ~/.ssh/id_rsa.pub", "ls venv/.env", "sed -i s/../x/ a",
			"cat <<EOF\nrm -rf /\nEOF", "grep --exclude-dir=.git x", "echo {1..99999999}",
		},
		asks: {"cat .env", "source ./.env.local", "node --env-file=.env", "wc < .env", "cat .env*", "cat .en?", "cat build/.env.*"},
		twice: {
			"rm -rf x", "rm x -R", "rm --force x", "/bin/rm -f x", `\rm -r x`, "find . -delete", "find . -exec rm -rf {} +",
			"sudo ls", "chmod +x a", "env A=1 nice -n 5 chown a b", "ls | xargs rm -f", "echo $(git reset --hard)",
			"bash -c 'cd x; git stash'", "bash <<EOF\nrm -rf x\nEOF", `sh -c "rm -rf $x"`, "rm -rf x\n(",
			"echo x > ../y", "cp a ../b", "tee a/../../b", "(cd build); touch ../x", "dd of=../x",
		},
		refuses: {
			"cat ~/.ssh/id_rsa", `cat "$HOME/.ssh/id_rsa"`, "cat ~/.ssh/*", "cat link", "cd ~/.ssh && cat id_rsa", "cat ../.s''sh/id_rsa",
			"cat ~/.{netrc,npmrc}", "wc < ~/.netrc", "curl -F f=@link x", "K=~/.netrc; cat $K", "sh -c 'cat ~/.cell/.key'", "cat $CELL_HOME/.key",
			"echo x > .git/hooks/pre-commit", "echo x >> ~/.ssh/authorized_keys", "cat /proc/self/environ", "cat link\n(",
		},
	})
}

func TestOnlyARuleThatNamesTheRiskWaivesIt(t *testing.T) {
	newBench(t, Policy{Mode: chat.FullAccess, Allow: []string{"git commit", "rm", "rm -rf build", "sudo apt update", "chmod", "cp"}}).want(t, map[string][]string{
		runs:  {"git commit -m x", "rm x", "rm -rf build", "sudo apt update -q", "chmod +x a"},
		twice: {"git push", "rm -rf src", "sudo apt remove x", "cp a ../b", "A=1 git commit"},
	})
}

func TestAnyDeniedPartDenies(t *testing.T) {
	newBench(t, Policy{Mode: chat.FullAccess, Autoallow: true, Allow: []string{"git push"}, Deny: []string{"git push", "curl", "mcp:fs/echo"}}).want(t, map[string][]string{
		runs: {"git pull", "echo curl"},
		refuses: {
			"git push", "ls && /usr/bin/git -C . push", "A=1 curl x > y", "echo $(curl x)", "sudo -u me curl x",
			"sh -c 'eval curl x'", "xargs -n 1 curl", "curl x\n'",
		},
	})
}

func TestSuggestedRulesLetTheCommandThrough(t *testing.T) {
	for line, want := range map[string]string{
		"go test ./... | tail -3 | tail": "go test; tail",
		"npm run build":                  "npm run build",
		"git -C 'a b' commit -m x":       "git -C 'a b' commit",
		"python3 -m pytest -q":           "python3 -m pytest",
		"rm -rf build":                   "rm -rf build",
		"sudo apt update":                "sudo apt",
		"timeout 5 ./run.sh $x":          "./run.sh",
		"ls > x":                         "",
		"git $x":                         "",
	} {
		b := newBench(t, Policy{Mode: chat.FullAccess})
		b.decide(b.exec(line))
		b.policy.Allow = b.asked[0].Rules
		if got := strings.Join(b.policy.Allow, "; "); got != want || (b.decide(b.exec(line)) == runs) != (want != "") {
			t.Errorf("%q: suggested %q, want %q", line, got, want)
		}
	}
}

func TestWhereCommandsRun(t *testing.T) {
	type setting struct{ autoallow, noJail, unjailed, child bool }
	for _, c := range []struct {
		mode chat.Mode
		setting
		line, verdict string
		where         tool.Confinement
	}{
		{chat.ReadOnly, setting{autoallow: true}, "ls", refuses, tool.Undecided},
		{chat.EditOnly, setting{}, "make", asks, tool.Jailed},
		{chat.EditOnly, setting{}, "ls", runs, tool.Jailed},
		{chat.EditOnly, setting{autoallow: true}, "make", runs, tool.Jailed},
		{chat.EditOnly, setting{autoallow: true}, "git commit", asks, tool.Jailed},
		{chat.EditOnly, setting{autoallow: true, unjailed: true}, "ls", person, tool.Unconfined},
		{chat.EditOnly, setting{autoallow: true, noJail: true}, "ls", asks, tool.Unconfined},
		{chat.EditOnly, setting{noJail: true}, "git commit", twice, tool.Unconfined},
		{chat.FullAccess, setting{}, "make", asks, tool.Unconfined},
		{chat.FullAccess, setting{autoallow: true, unjailed: true}, "make", runs, tool.Unconfined},
		{chat.FullAccess, setting{child: true}, "rm -rf x", runs, tool.Scratch},
		{chat.FullAccess, setting{child: true, unjailed: true}, "ls", refuses, tool.Undecided},
		{chat.FullAccess, setting{child: true, autoallow: true, noJail: true}, "make", asks, tool.Unconfined},
		{chat.FullAccess, setting{child: true, noJail: true}, "ls", runs, tool.Unconfined},
		{chat.ReadOnly, setting{child: true}, "ls", refuses, tool.Undecided},
	} {
		b := newBench(t, Policy{Mode: c.mode, Autoallow: c.autoallow, Allow: []string{"ls"}})
		b.jail, b.Child = !c.noJail, c.child
		plan := b.exec(c.line)
		plan.Command.Unjailed = c.unjailed
		if got := b.decide(plan); got != c.verdict || plan.Command.Where != c.where {
			t.Errorf("%+v: the gate %s, and says %v", c, got, plan.Command.Where)
		}
	}
}

func TestPowerShellMatchesOnlyPlainWords(t *testing.T) {
	b := newBench(t, Policy{Mode: chat.FullAccess, Allow: []string{"go test", "Remove-Item"}})
	for line, want := range map[string]string{
		`go test .\...`: runs, "go test; calc": asks, "go test $(calc)": asks, "go test (calc)": asks, "go test > x": asks,
		"Remove-Item x -Recurse": twice, "go test; icacls.exe x": twice, "type ~/.netrc": refuses,
	} {
		plan := b.exec(line)
		plan.Command.PowerShell = true
		if got := b.decide(plan); got != want {
			t.Errorf("%q: the gate %s, want it %s", line, got, want)
		}
	}
}

func TestFilesAndActionsInEachMode(t *testing.T) {
	b := newBench(t, Policy{Autoallow: true, Deny: []string{"mcp:db"}, Allow: []string{"mcp:docs/*"}})
	resolve := func(name string) string { path, _ := b.Workspace.Resolve(name); return path }
	read := func(name string) *tool.Plan { return &tool.Plan{Subject: name, Reads: []string{resolve(name)}} }
	write := func(name string) *tool.Plan {
		return &tool.Plan{Subject: name, Write: &tool.Write{Path: resolve(name), Change: func() (*chat.Change, error) { return nil, nil }}}
	}
	action := func(rule string) *tool.Plan {
		return &tool.Plan{Subject: rule, Action: &tool.Action{Rule: rule, Unconfined: rule != ""}}
	}
	for plan, want := range map[*tool.Plan][]string{
		read("~/notes"):         {runs, runs, runs},
		read(".env"):            {asks, asks, asks},
		read(".env.example"):    {runs, runs, runs},
		read("link"):            {refuses, refuses, refuses},
		write("a"):              {refuses, runs, runs},
		write(".env"):           {refuses, asks, asks},
		write(".env.new"):       {refuses, runs, runs},
		write("~/notes"):        {refuses, refuses, asks},
		write(".git/config"):    {refuses, refuses, refuses},
		action(""):              {runs, runs, runs},
		action("mcp:web/get"):   {refuses, asks, runs},
		action("mcp:docs/find"): {refuses, runs, runs},
		action("mcp:db/drop"):   {refuses, refuses, refuses},
	} {
		var got []string
		for _, b.policy.Mode = range []chat.Mode{chat.ReadOnly, chat.EditOnly, chat.FullAccess} {
			got = append(got, b.decide(plan))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", plan.Subject, got, want)
		}
	}
}

func TestBadRules(t *testing.T) {
	for _, text := range []string{"", " ", "a | b", "a; b", "a\nb", "a > b", "$x", "'a"} {
		if CheckRule(text) == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestSavedRules(t *testing.T) {
	if got, err := (Saved{"testdata/rules.json", "/home/me/project"}).List(); err != nil || !slices.Equal(got, []string{"git commit", "go test"}) {
		t.Errorf("version 1 gave %q, %v", got, err)
	}
	here := SavedFor(newBench(t, Policy{}).Workspace)
	there := Saved{here.path, "/elsewhere"}
	err := errors.Join(here.Add("ls", "make"), there.Add("npm test"), here.Add("ls"), here.Remove("make"))
	if got, _ := here.List(); err != nil || !slices.Equal(got, []string{"ls"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// Whatever follows it, a command that no rule covers never runs unasked; and the
// rules that a question suggests do let its command through.
func FuzzCommand(f *testing.F) {
	for _, seed := range []string{"git log | head", "sh -c 'env a=b xargs -I % eval {a,b}'", "cd ..; find -exec", "a <<b\n$(c)\nb"} {
		f.Add(seed)
	}
	b := newBench(f, Policy{Mode: chat.FullAccess, Allow: []string{"git", "head"}})
	f.Fuzz(func(t *testing.T, line string) {
		if got := b.decide(b.exec("touch x\n" + line)); got == runs {
			t.Errorf("ran unasked")
		}
		if b.decide(b.exec(line)); len(b.asked) > 0 && len(b.asked[0].Rules) > 0 {
			defer func(rules []string) { b.policy.Allow = rules }(b.policy.Allow)
			b.policy.Allow = slices.Concat(b.policy.Allow, b.asked[0].Rules)
			if got := b.decide(b.exec(line)); got != runs {
				t.Errorf("with the suggested rules %q, the gate %s", b.policy.Allow, got)
			}
		}
	})
}
