package e2e

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"cell/dev/celltest"
	"cell/internal/team/job"
)

func TestReadOnlyChildsCommandsChangeNothing(t *testing.T) {
	settings := []jailSetting{{name: "namespaces"}, {name: "landlock", capped: true}}
	eachJail(t, settings, func(t *testing.T, jailed jailWorld) {
		w := teamWorld{jailed.World, t, new(sync.Map)}
		w.Server.SetScript(w.reply)
		w.Set("sandbox_mode", "full-access")
		w.Write("kept.txt", "kept\n")
		w.does("a", jailed.script("change.sh", "echo x >>kept.txt", "echo x >new.txt", "echo ran$((6*7))"))
		w.supervises(`{"operation":"run","workspace":"own","list":[{"name":"a","works":"Look.","read_only":true}]}`)
		w.Run("-p", "go").WantAnswer("Supervised.")
		w.wantResults("a", "ran42")
		w.WantFile("kept.txt", "kept\n")
		if w.Exists("new.txt") {
			t.Error("a read-only child's command made a file")
		}
	})
}

func TestTwQuestionShowsWorkspacesAndAlwaysHolds(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "")
	w.supervises(`{"operation":"run","list":[{"name":"a","works":"Write.","workspace":"own"},
		{"name":"b","works":"Look.","read_only":true}]}`)
	term := w.Terminal()
	term.Enter("go")
	waitQuestion(term, "/a")
	celltest.Contains(t, term.Screen(), "new job", "own workspace", "read-only", "`tw`")
	converse(term, "a", "Supervised.")
	celltest.Lacks(t, term.Text(), "notice")
	leaveTerminal(term)

	w.supervises(twWrite)
	w.Run("-p", "again")
	w.wantResults(supervisorRole, "completed")
}

func TestJobStartedInPlanModeStaysReadOnly(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "")
	term := w.Terminal("--sandbox", "plan")
	var switched atomic.Bool
	w.does("a", writes("new.txt", "x"))
	w.hold("a", 0, switched.Load)
	w.supervises(strings.Replace(twWrite, "{", `{"background":true,`, 1))
	converse(term, "go", "Supervised.")
	converse(term, "/sandbox full-access", "full-access")
	term.WaitText("· 1 team")
	switched.Store(true)
	term.Until("the job's end", func() bool { return w.job().Status == job.Completed })
	term.Until("no team in the status line", func() bool { return !strings.Contains(term.Screen(), "· 1 team") })
	leaveTerminal(term)
	w.wantResults("a", "you are read-only")
	if w.Exists("new.txt") {
		t.Error("a job that nobody approved made a file")
	}
}

func TestNoNoticeFollowsTheReportOnTheScreen(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	term := w.Terminal()
	converse(term, runJobFile, "[ok]")
	term.Enter("/notices send marker") // by the time that this shows, so would any earlier one
	term.WaitText("notice waiting from user")
	_, after, _ := strings.Cut(term.Text(), "[ok]")
	celltest.Lacks(t, after, "teamwork/")
}
