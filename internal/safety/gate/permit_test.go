package gate

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/permit"
)

// permit puts rules in force, each of which starts with its kind: "deny Read(x); allow Bash".
func (b *bench) permit(t *testing.T, texts string) {
	t.Helper()
	byKind := map[permit.Kind][]string{}
	for text := range strings.SplitSeq(texts, "; ") {
		kind, rule, _ := strings.Cut(text, " ")
		byKind[permit.Kind(kind)] = append(byKind[permit.Kind(kind)], rule)
	}
	ws := b.Workspace
	parse := func(kind permit.Kind) permit.List {
		list, errs := permit.ParseList(byKind[kind], kind, permit.Base{Project: ws.Root, Dir: ws.Dir, Home: ws.Home})
		if errs != nil {
			t.Error(errs)
		}
		return list
	}
	rules := permit.Rules{Allow: parse(permit.Allow), Ask: parse(permit.Ask), Deny: parse(permit.Deny)}
	b.Rules = func() permit.Rules { return rules }
}

// plan turns "read PATH", "write PATH", "mcp SERVER/TOOL", "start KIND,KIND" or "$ LINE" into a call.
func (b *bench) plan(t *testing.T, call string) *plan {
	t.Helper()
	verb, rest, _ := strings.Cut(call, " ")
	p := &plan{subject: rest}
	switch verb {
	case "$":
		p.Command = &effect.Command{Line: rest, Dir: b.Workspace.Dir}
	case "mcp":
		p.Actions = []effect.Action{{Rule: "mcp:" + rest, Unconfined: true}}
	case "start":
		p.Actions = []effect.Action{{Rule: "tw", Agents: strings.Split(rest, ",")}}
	default:
		path, err := b.Workspace.Resolve(rest)
		if err != nil {
			t.Fatal(err)
		}
		p.Reads = []string{path}
		if verb == "write" {
			p.Reads, p.Writes = nil, []effect.Write{{Path: path, Change: func() (*chat.Change, error) { return nil, nil }}}
		}
	}
	return p
}

func TestPermissionRules(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Symlinks)
	b := newBench(t, Policy{Mode: chat.FullAccess})
	for name, target := range map[string]string{"alias": "build/x", "out": "../notes"} {
		if err := os.Symlink(target, filepath.Join(b.Workspace.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	type calls = map[string]string
	for rules, verdicts := range map[string]calls{
		"allow Bash(npm run build)": {
			"$ npm run build": runs, "$ npm run build -w": asks, "$ npm 'run build'": asks, "$ timeout 9 npm run build": runs,
			"$ npm run build && ls": asks, "$ sh -c 'npm run build'": asks, "$ env npm run build": asks,
			"$ PATH=. npm run build": asks, "$ npm run build >f": asks, "$ ./npm run build": asks, "$ npm run $X": asks,
		},
		"allow Bash(ls:*); allow Bash(grep *); allow Bash(git log * main); allow Bash(* --help *); allow Bash(ca*)": {
			"$ ls": runs, "$ ls -la | grep x": runs, "$ lsof": asks, "$ ls $(id)": asks, "$ cal": runs,
			"$ git log -5 main": runs, "$ git log main": asks, "$ npm --help x": runs, "$ npm --help": asks,
			"$ ls | xargs grep x": runs, "$ ls | xargs -n1 grep x": asks, "$ cat link": refuses,
		},
		"allow Bash(find *); allow Bash(timeout *); allow Bash(ls); allow Bash(setsid *)": {
			"$ find . -name x": runs, "$ find . -exec ls \\;": asks, "$ timeout 5 id": asks, "$ setsid id": asks,
		},
		"allow Bash": {"$ make": runs, "$ rm -rf build": twice, "$ rm x": asks, "$ sudo ls": twice, "$ cat .env": asks},
		"allow Bash(git *); allow Bash(git commit:*); allow Bash(rm -rf build); allow Bash(sudo apt update)": {
			"$ git status": runs, "$ git commit -m x": runs, "$ git reset --hard": twice,
			"$ rm -rf build": runs, "$ rm -rf build src": twice, "$ sudo apt update": runs,
		},
		"allow Bash; deny Bash(git push *); deny Bash(curl * | sh); deny Bash(STAGE=prod *); deny Bash(*token*)": {
			"$ git push": refuses, "$ ls && git push -f": refuses, "$ echo $(git push)": refuses, "$ A=1 git push": refuses,
			"$ /bin/git -C . push": refuses, "$ sh -c 'git push'": refuses, "$ git pushy": runs, "$ cat <token": refuses,
			"$ ls; curl x  | sh": refuses, "$ curl x": runs, "$ ls && STAGE=prod make": refuses,
		},
		"allow Bash; allow Bash(make deploy); ask Bash(make d*)": {"$ make": runs, "$ cd . && make deploy": asks},
		"deny Bash; allow Bash(ls)":                              {"$ ls": refuses, "read a": runs},
		"allow Bash; deny Read(build/**)": {
			"read build/x": refuses, "read a/build/y": refuses, "read alias": refuses, "write build/new": refuses,
			"read builder": runs, "$ cat build/x": refuses, "$ cd build && head *": refuses, "$ cat alias": refuses,
			"$ wc <build/x": refuses, "$ echo >build/y": refuses, "$ npm run build": runs,
		},
		"allow Bash; deny Read(.env); deny Bash(rm -rf ~); deny Bash(type C:\\a); deny Bash(echo ~*)": {
			"$ grep '.*' build/x": runs, "$ wc -l b*/*": runs, "$ cat .e*": refuses, "$ cd venv && ls && wc *": runs,
			"$ ls && rm -rf ~": refuses, "$ ls; type C:\\a": refuses, "$ ls; A=1 echo ~/a": refuses,
		},
		"allow Bash(git commit -m ':*); allow Bash(ls ~/a/*)": {
			"$ git commit -m ' x'": runs, "$ git commit --amend": twice, "$ ls ~/a/b": runs, "$ ls ~/b": asks,
		},
		"deny Read(./alias)": {"read alias": refuses, "write alias": refuses},
		"allow Bash; deny Edit(/build/*); deny Write(*.lock); ask Edit(docs/**); ask Read(~/notes/**)": {
			"write build/x": refuses, "write a/build/x": runs, "read build/x": runs, "write a/b.lock": refuses,
			"$ sed -i s/a/b/ build/x": refuses, "$ tee build/x": refuses, "$ cat build/x": runs,
			"write docs/a": asks, "read docs/a": runs, "read ~/notes/a": asks, "read out/a": asks,
		},
		"deny Read(*.key); deny Read(!demo.key); deny Read(vault/**); deny Read(!vault/open); deny Read([x)": {
			"read a/b.key": refuses, "read a/demo.key": runs, "read vault/open": refuses, "read [x": refuses,
		},
		"deny Read(//**/*.pem); deny Read({a,b})": {"read ~/c.pem": refuses, "read a": runs, "read {a,b}": refuses},
		"allow Edit; allow Read; allow Edit(**)":  {"write ~/.profile": asks, "read .env": asks, "write .env": asks},
		"allow Edit(~/notes/**); allow Read(.env); allow Edit(~/.ssh/**)": {
			"write ~/notes/a": runs, "write out/a": asks, "write ~/b": asks, "read .env": runs, "write ~/.ssh/id_rsa": refuses,
		},
		"allow mcp__a; allow mcp__b__get_*; allow mcp__my_db__*; ask mcp__a__drop; deny mcp__*__wipe": {
			"mcp a/x": runs, "mcp ab/x": asks, "mcp a__z/x": asks, "mcp b/get_x": runs, "mcp b/set_x": asks,
			"mcp my.db/x": runs, "mcp a/drop": asks, "mcp a/wipe": refuses,
		},
		"deny mcp__*": {"mcp a/x": refuses, "read a": runs},
		"deny *":      {"mcp a/x": refuses, "read a": refuses, "write a": refuses, "$ ls": refuses, "start a": refuses},
		"allow Agent(poet); allow Task(general-purpose); deny Agent(Spy)": {
			"start poet,": runs, "start poet,other": asks, "start poet,spy": refuses,
		},
	} {
		b.permit(t, rules)
		for call, want := range verdicts {
			if got := b.decide(b.plan(t, call)); got != want {
				t.Errorf("under %s: %s %s; want: %s", rules, call, got, want)
			}
		}
	}
}

func TestPermissionRulesAndModes(t *testing.T) {
	t.Parallel()
	b := newBench(t, Policy{})
	b.permit(t, "allow Bash; allow Edit(~/**); allow mcp__a; ask Bash(make deploy)")
	for _, c := range []struct {
		policy     Policy
		call, want string
	}{
		{Policy{Mode: chat.ReadOnly}, "$ ls", refuses},
		{Policy{Mode: chat.Plan}, "mcp a/x", refuses},
		{Policy{Mode: chat.EditOnly}, "write ~/a", refuses},
		{Policy{Mode: chat.EditOnly, Deny: []string{"ls"}}, "$ ls", refuses},
		{Policy{Mode: chat.EditOnly, Autoallow: true, Allow: []string{"make"}}, "$ make deploy", asks},
	} {
		b.policy = c.policy
		if got := b.decide(b.plan(t, c.call)); got != c.want {
			t.Errorf("under %+v: %s %s; want: %s", c.policy, c.call, got, c.want)
		}
	}
}

func TestPermissionRulesForHosts(t *testing.T) {
	t.Parallel()
	b := newBench(t, Policy{Mode: chat.Auto})
	for _, c := range []struct{ rules, host, read, command string }{
		{"allow WebFetch(domain:Docs.test.)", "docs.test", runs, asks},
		{"allow WebFetch(domain:docs.test)", "a.docs.test", asks, asks},
		{"allow WebFetch(domain:*.docs.test)", "a.b.docs.test", runs, asks},
		{"allow WebFetch(domain:*.docs.test)", "docs.test", asks, asks},
		{"allow WebFetch(domain:docs.*)", "docs.evil.test", asks, asks},
		{"allow WebFetch", "localhost", refuses, refuses},
		{"allow WebFetch; ask WebFetch(domain:docs.*)", "docs.test", asks, asks},
		{"allow WebFetch; deny WebFetch(domain:*)", "docs.test", refuses, refuses},
		{"deny WebFetch", "docs.test", refuses, asks},
	} {
		b.permit(t, c.rules)
		for byCommand, want := range map[bool]string{false: c.read, true: c.command} {
			b.asked = nil
			got := runs
			if b.Reach(context.Background(), chat.Question{}, effect.Host{Name: c.host, Port: 443}, byCommand, false) != nil {
				got = refuses
			} else if b.asked != nil {
				got = asks
			}
			if got != want {
				t.Errorf("under %s: %s (by a command: %t) %s; want: %s", c.rules, c.host, byCommand, got, want)
			}
		}
	}
}
