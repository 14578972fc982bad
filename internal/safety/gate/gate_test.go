package gate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/workspace"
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
	for _, name := range []string{
		"work/.git/config", "work/.env", "work/.env.example", "work/build/x", "work/venv/.env/x", ".ssh/id_rsa",
	} {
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

// plan is what the gate is told of a call.
type plan struct {
	subject string
	effect.Set
}

// The verdicts.
const (
	runs    = "runs"
	asks    = "asks"
	twice   = "asks twice"
	person  = "asks a person"
	refuses = "refuses"
)

func (b *bench) decide(p *plan) string {
	b.asked = nil
	switch err := b.Decide(context.Background(), chat.Question{Tool: "tool", Subject: p.subject}, &p.Set); {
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

func (b *bench) exec(line string) *plan {
	return &plan{line, effect.Set{Command: &effect.Command{Line: line, Dir: b.Workspace.Dir}}}
}

func (b *bench) want(t *testing.T, verdicts map[string][]string) {
	t.Helper()
	for want, lines := range verdicts {
		for _, line := range lines {
			if (strings.Contains(line, "cat link") || strings.Contains(line, "@link")) && !platform.Has(platform.Symlinks) {
				continue
			}
			if got := b.decide(b.exec(line)); got != want {
				t.Errorf("%q: the gate %s, want it %s; %+v", line, got, want, b.asked)
			}
		}
	}
}

func TestEveryPartMustBeAllowed(t *testing.T) {
	newBench(t, Policy{Mode: chat.FullAccess, Allow: []string{"git", "head", "go test *", "find"}}).want(t,
		map[string][]string{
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
				"PAGER=x git log", "PATH=.; git log", "export PATH=.; git log", "env PAGER=x git log",
				"for PATH in .; do git log; done",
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
			`grep "rm -rf" notes.txt`, "echo git push", "git log --grep commit", "rm x", "rm --verbose x", "cat ../notes",
			"cp ../a b",
			"cd build && touch ../x", "cat .env.example", "grep '.*' x", "cat .eslint*", "ls ~/.ssh", "cat ~/.ssh/id_rsa.pub",
			"ls venv/.env", "sed -i s/../x/ a",
			"cat <<EOF\nrm -rf /\nEOF", "grep --exclude-dir=.git x", "echo {1..99999999}",
		},
		asks: {"cat .env", "source ./.env.local", "node --env-file=.env", "wc < .env", "cat .env*", "cat .en?",
			"cat build/.env.*"},
		twice: {
			"rm -rf x", "rm x -R", "rm --force x", "/bin/rm -f x", `\rm -r x`, "find . -delete", "find . -exec rm -rf {} +",
			"sudo ls", "chmod +x a", "env A=1 nice -n 5 chown a b", "ls | xargs rm -f", "echo $(git reset --hard)",
			"bash -c 'cd x; git stash'", "bash <<EOF\nrm -rf x\nEOF", `sh -c "rm -rf $x"`, "rm -rf x\n(",
			"echo x > ../y", "cp a ../b", "tee a/../../b", "(cd build); touch ../x", "dd of=../x",
		},
		refuses: {
			"cat ~/.ssh/id_rsa", `cat "$HOME/.ssh/id_rsa"`, "cat ~/.ssh/*", "cat link", "cd ~/.ssh && cat id_rsa",
			"cat ../.s''sh/id_rsa",
			"cat ~/.{netrc,npmrc}", "wc < ~/.netrc", "curl -F f=@link x", "K=~/.netrc; cat $K", "sh -c 'cat ~/.cell/.key'",
			"cat $CELL_HOME/.key",
			"echo x > .git/hooks/pre-commit", "echo x >> ~/.ssh/authorized_keys", "cat /proc/self/environ", "cat link\n(",
		},
	})
}

func TestOnlyARuleThatNamesTheRiskWaivesIt(t *testing.T) {
	newBench(t, Policy{
		Mode: chat.FullAccess, Allow: []string{"git commit", "rm", "rm -rf build", "sudo apt update", "chmod", "cp"},
	}).want(t, map[string][]string{
		runs:  {"git commit -m x", "rm x", "rm -rf build", "sudo apt update -q", "chmod +x a"},
		twice: {"git push", "rm -rf src", "sudo apt remove x", "cp a ../b", "A=1 git commit"},
	})
}

func TestAnyDeniedPartDenies(t *testing.T) {
	newBench(t, Policy{
		Mode: chat.FullAccess, Autoallow: true, Allow: []string{"git push"},
		Deny: []string{"git push", "curl", "mcp:fs/echo"},
	}).want(t, map[string][]string{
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
		"git -C 'a b' commit -m x":       "git -C 'a b' commit -m x $",
		"python3 -m pytest -q":           "python3 -m pytest",
		"rm -rf build":                   "rm -rf build",
		"sudo apt update":                "sudo apt update $",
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
		where         effect.Confinement
	}{
		{chat.ReadOnly, setting{autoallow: true}, "ls", refuses, effect.Undecided},
		{chat.EditOnly, setting{}, "make", asks, effect.Jailed},
		{chat.EditOnly, setting{}, "ls", runs, effect.Jailed},
		{chat.EditOnly, setting{autoallow: true}, "make", runs, effect.Jailed},
		{chat.EditOnly, setting{autoallow: true}, "git commit", asks, effect.Jailed},
		{chat.EditOnly, setting{autoallow: true, unjailed: true}, "ls", person, effect.Unconfined},
		{chat.EditOnly, setting{autoallow: true, noJail: true}, "ls", asks, effect.Unconfined},
		{chat.EditOnly, setting{noJail: true}, "git commit", twice, effect.Unconfined},
		{chat.FullAccess, setting{}, "make", asks, effect.Unconfined},
		{chat.FullAccess, setting{autoallow: true, unjailed: true}, "make", runs, effect.Unconfined},
		{chat.FullAccess, setting{child: true}, "rm -rf x", runs, effect.Scratch},
		{chat.FullAccess, setting{child: true, unjailed: true}, "ls", refuses, effect.Undecided},
		{chat.FullAccess, setting{child: true, autoallow: true, noJail: true}, "make", asks, effect.Unconfined},
		{chat.FullAccess, setting{child: true, noJail: true}, "ls", runs, effect.Unconfined},
		{chat.ReadOnly, setting{child: true}, "ls", refuses, effect.Undecided},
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
	platform.Need(t, platform.Symlinks)
	b := newBench(t, Policy{Autoallow: true, Deny: []string{"mcp:db"}, Allow: []string{"mcp:docs/*"}})
	resolve := func(name string) string { path, _ := b.Workspace.Resolve(name); return path }
	read := func(name string) *plan { return &plan{name, effect.Set{Reads: []string{resolve(name)}}} }
	write := func(name string) *plan {
		return &plan{name, effect.Set{Writes: []effect.Write{{Path: resolve(name), Change: func() (*chat.Change, error) {
			return nil, nil
		}}}}}
	}
	action := func(rule string) *plan {
		return &plan{rule, effect.Set{Actions: []effect.Action{{Rule: rule, Unconfined: rule != ""}}}}
	}
	for plan, want := range map[*plan][]string{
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
			t.Errorf("%s: %q, want %q", plan.subject, got, want)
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

func TestEveryEffectIsJudged(t *testing.T) {
	b := newBench(t, Policy{Mode: chat.FullAccess, Autoallow: true, Deny: []string{"curl", "mcp:web"}})
	write := func(paths ...string) (writes []effect.Write) {
		for _, path := range paths {
			change := func() (*chat.Change, error) { return &chat.Change{}, nil }
			writes = append(writes, effect.Write{Path: filepath.Join(b.Workspace.Dir, path), Change: change})
		}
		return writes
	}
	command := func(line string) *effect.Command { return b.exec(line).Command }
	for name, c := range map[string]struct {
		effects effect.Set
		want    string
	}{
		"two writes":       {effect.Set{Writes: write("a", "b")}, runs},
		"a second outside": {effect.Set{Writes: write("a", "../b")}, asks},
		"a second secret":  {effect.Set{Writes: write("../a", ".git/config")}, refuses},
		"a denied command": {effect.Set{Writes: write("../a"), Command: command("curl x")}, refuses},
		"a risky command":  {effect.Set{Writes: write("a"), Command: command("rm -rf x")}, twice},
		"a denied action": {effect.Set{Command: command("ls"), Actions: []effect.Action{{}, {Rule: "mcp:web/get"}}},
			refuses},
	} {
		got := b.decide(&plan{Set: c.effects})
		if got != c.want || got == refuses && len(b.asked) > 0 {
			t.Errorf("%s: the gate %s after %d questions, want it %s", name, got, len(b.asked), c.want)
		}
	}
}

// Whatever follows it, a command that no rule covers never runs unasked; and the
// rules that a question suggests do let its command through.
func FuzzCommand(f *testing.F) {
	for _, seed := range []string{
		"git log | head", "sh -c 'env a=b xargs -I % eval {a,b}'", "cd ..; find -exec", "a <<b\n$(c)\nb",
	} {
		f.Add(seed)
	}
	b := newBench(f, Policy{Mode: chat.FullAccess, Allow: []string{"git", "head"}})
	f.Fuzz(func(t *testing.T, line string) {
		if got := b.decide(b.exec("touch x\n" + line)); got == runs {
			t.Errorf("ran unasked")
		}
		b.decide(b.exec(line))
		if len(b.asked) > 0 && len(b.asked[0].Rules) > 0 {
			defer func(rules []string) { b.policy.Allow = rules }(b.policy.Allow)
			b.policy.Allow = slices.Concat(b.policy.Allow, b.asked[0].Rules)
			if got := b.decide(b.exec(line)); got != runs {
				t.Errorf("with the suggested rules %q, the gate %s", b.policy.Allow, got)
			}
		}
	})
}
