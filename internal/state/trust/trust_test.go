package trust

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/sys/workspace"
)

// place is a workspace in a throw-away home.
type place struct {
	t *testing.T
	Options
}

func newPlace(t *testing.T) *place {
	t.Helper()
	home := t.TempDir()
	p := &place{t: t, Options: Options{Run: &Run{}}}
	p.must(os.Mkdir(home+"/my work", 0o700))
	ws, err := workspace.New(workspace.Options{Dir: home + "/my work", Home: home, DataRoot: home + "/.cell"})
	p.must(err)
	p.Workspace = ws
	return p
}

func (p *place) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *place) path(name string) string { return p.Workspace.Abs(p.Workspace.Root, name) }

func (p *place) write(name, content string) {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o700))
	p.must(os.WriteFile(p.path(name), []byte(content), 0o700))
}

func (p *place) link(name, target string) {
	p.t.Helper()
	p.must(os.RemoveAll(p.path(name)))
	p.must(os.Symlink(p.path(target), p.path(name)))
}

func (p *place) trust() *Trust {
	p.t.Helper()
	t := Open(p.Options)
	p.must(t.Review().Accept(true))
	return t
}

func guard(command string) string {
	quoted, _ := json.Marshal(command)
	return `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":` + string(quoted) + `}]}]}}`
}

const settings = ".claude/settings.json"

func TestEveryWayToNameAScriptIsCovered(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		`tools/a`, `"$CLAUDE_PROJECT_DIR"/tools/a --x`, `python3 -u "${CLAUDE_PROJECT_DIR:-.}/tools/a"`,
		`/usr/bin/python3 "$(git rev-parse --show-toplevel)/tools/a" notes`, `cd tools && node a`, `uv run tools/a`,
		`bash -c 'jq . | . tools/a' >>notes`, `sh <tools/a`, `npx tsx ./tools/a`, `env X=1 timeout 5 ./tools/a`, `a notes`,
	} {
		p := newPlace(t)
		p.Path = p.path("tools")
		p.write(settings, guard(command))
		p.write("tools/a", "one")
		p.write("notes", "one")
		trust := p.trust()
		p.write("notes", "two")
		if err := trust.Check(trust.Hooks()[0]); err != nil {
			t.Errorf("%s: with its data changed: %v", command, err)
		}
		p.write("tools/a", "two")
		if err := trust.Check(trust.Hooks()[0]); err == nil || !strings.Contains(err.Error(), "tools/a") {
			t.Errorf("%s: with its script changed: %v", command, err)
		}
	}
}

func TestEveryChangeSuspendsAGuard(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Symlinks)
	for name, change := range map[string]func(*place){
		"script deleted":     func(p *place) { p.must(os.Remove(p.path("guard"))) },
		"not executable":     func(p *place) { p.must(os.Chmod(p.path("guard"), 0o600)) },
		"a link to a copy":   func(p *place) { p.write("copy", "one"); p.link("guard", "copy") },
		"a FIFO":             func(p *place) { _ = os.Remove(p.path("guard")); platform.MakeFIFO(p.t, p.path("guard")) },
		"script appears":     func(p *place) { p.write("optional.sh", "") },
		"library added":      func(p *place) { p.write(".cell/hooks/json.py", "") },
		"library deleted":    func(p *place) { p.must(os.RemoveAll(p.path(".claude/hooks"))) },
		"behind a link":      func(p *place) { p.write("shared/lib.py", "two") },
		"a cycle of links":   func(p *place) { p.link(".claude/hooks/a", ".claude"); p.link(".claude/hooks/b", ".claude") },
		"settings emptied":   func(p *place) { p.write(settings, "{}") },
		"settings broken":    func(p *place) { p.write(settings, "{") },
		"settings deleted":   func(p *place) { p.must(os.Remove(p.path(settings))) },
		"hooks are disabled": func(p *place) { p.write(settings, `{"disableAllHooks":true}`) },
	} {
		if name == "not executable" && !platform.Has(platform.FileModes) || name == "a FIFO" && !platform.Has(platform.FIFOs) {
			continue
		}
		p := newPlace(t)
		p.write(settings, guard("./guard; sh optional.sh"))
		p.write("guard", "one")
		p.write("shared/lib.py", "one")
		p.write(".claude/hooks/own.py", "one")
		p.link(".claude/hooks/shared", "shared")
		running := p.trust()
		p.write(".claude/hooks/run.log", "")
		p.must(running.Check(running.Hooks()[0]))
		change(p)
		for _, trust := range []*Trust{running, Open(p.Options)} {
			if hooks := trust.Hooks(); len(hooks) != 1 || trust.Check(hooks[0]) == nil {
				t.Errorf("%s: the guard is gone, or passes: %+v", name, hooks)
			}
		}
	}
}

func TestOnlyWhatWasShownIsTrusted(t *testing.T) {
	t.Parallel()
	p := newPlace(t)
	p.write(settings, guard("sh a"))
	p.write("a", "shown")
	trust := Open(p.Options)
	review := trust.Review()
	p.write("a", "edited while the question was open")
	p.write(cellFile, `{"allow":["curl"]}`)
	p.must(review.Accept(true))
	if trust.Check(trust.Hooks()[0]) == nil || trust.InForce().Allow != nil {
		t.Errorf("a later edit is trusted: %+v", trust.InForce())
	}
}

func TestTrustForARunDoesNotFollowEdits(t *testing.T) {
	t.Parallel()
	p := newPlace(t)
	p.write(cellFile, `{"allow":["make"]}`)
	p.must(Open(p.Options).Review().AcceptForRun())
	p.write(cellFile, `{"allow":["make","curl"]}`)
	next := Open(p.Options) // as an editor's next session does
	p.must(next.Review().AcceptForRun())
	if got := strings.Join(next.InForce().Allow, " "); got != "make" {
		t.Errorf("the run allows %q", got)
	}
	_, err := next.Revoke(true)
	p.must(err)
	last := Open(p.Options)
	p.must(last.Review().AcceptForRun())
	if got := last.InForce().Allow; got != nil {
		t.Errorf("after trust was taken back, the run allows %q", got)
	}
	p.must(next.Review().Accept(false))
	p.Run = &Run{}
	if got := Open(p.Options).InForce().Allow; got != nil {
		t.Errorf("the next run allows %q", got)
	}
}

func TestAllowedToolsAreTrustedAsListed(t *testing.T) {
	t.Parallel()
	p := newPlace(t)
	p.write("a.md", "")
	trust, path := Open(p.Options), p.path("a.md")
	before := trust.MayGrant(path, []string{"Bash(ls)"})
	p.must(trust.Review().Accept(true))
	trust = Open(p.Options)
	if before || !trust.MayGrant(path, []string{"Bash(ls)"}) || trust.MayGrant(path, []string{"Bash"}) {
		t.Errorf("the grant does not follow the review:\n%s", trust.Review())
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	p := newPlace(t)
	p.write(settings, `{"permissions":{"deny":["Read(a)"]},"hooks":{"Stop":[{"hooks":[{"command":"true"}]}]}}`)
	want := p.trust().Review().String()
	p.write(settings, "\ufeff// Ours.\r\n{\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"true\",},]}]}, /* and */\r\n"+
		"\"permissions\": {\"deny\": [\"Read(a)\",],},}\r\n")
	trust := Open(p.Options)
	if got := trust.Review().String(); got != want || trust.Warnings() != nil || trust.Check(trust.Hooks()[0]) != nil {
		t.Errorf("got %q with the warnings %q; want %q", got, trust.Warnings(), want)
	}
}

func TestTheRecordOfVersion1(t *testing.T) {
	t.Parallel()
	p := newPlace(t)
	record, err := os.ReadFile("testdata/trust.json")
	p.must(err)
	p.write("~/.cell/trust.json", string(record))
	p.write(userFile, `{"permissions":{"allow":["Bash(make *)"]},"hooks":{"Stop":[{"hooks":[{"command":"true"}]}]}}`)
	trust := Open(p.Options)
	if trust.Warnings() != nil || len(trust.InForce().Permissions.Allow) != 1 || len(trust.Hooks()) != 1 {
		t.Errorf("the record is not in force: %q\n%s", trust.Warnings(), trust.Review())
	}
}
