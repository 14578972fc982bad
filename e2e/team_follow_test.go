package e2e

import (
	"fmt"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

// writesEscapes writes a word, and what would clear a terminal and set its title.
func writesEscapes(path, word string) llmtest.Reply {
	return llmtest.Call("write", fmt.Sprintf(`{"path":%q,"content":"%s\u001b[2J\u001b]0;title\u0007\n"}`, path, word))
}

func TestWatchShowsWhatAChildDidAsHarmlessText(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a"), plainChild("b")))
	w.Write("long.txt", strings.Repeat("a line\n", 50))
	w.does("a", writesEscapes("new.txt", "one").Saying("First\n● forged"), edits("new.txt", "one", "two"),
		llmtest.Calls(reads("long.txt"), reads("missing.txt")))
	w.Run("-p", runJobFile).WantCode(0)
	id := w.job().ID

	for _, name := range []string{id + "/a", id + ":a"} {
		out := slashOK(t, w.World, "/teamworks watch "+name).Stdout
		celltest.Contains(t, out, id+"/a: The task of a.\nsays: First ● forged\n● write new.txt\n",
			"● edit new.txt\n", "\n-one", "\n+two", "● read long.txt\n  ",
			"more lines\n✗ read missing.txt\n", id+"/a ended [ok]")
		celltest.Lacks(t, out, "\x1b", "\a", "Report of a.")
		slashOK(t, w.World, "/teamworks report "+name, "Report of a.")
		slashOK(t, w.World, "/teamworks status "+name, "completed")
	}
	for line, want := range map[string]string{
		"/teamworks watch":                      "usage: /teamworks watch ID/NAME",
		"/teamworks watch " + id:                "name a child",
		"/teamworks watch " + id + "/c":         `no worker "c"; it has: a, b`,
		"/teamworks watch tw-1/a":               `no job "tw-1"`,
		"/teamworks stop " + id + ":a":          "it has finished",
		"/teamworks stop " + id + "/":           `no worker ""`,
		"/notices send " + id + "/a go on":      "it has finished",
		"/notices send " + id + ":c go on":      `no worker "c"`,
		"/notices send teamwork/" + id + "/a x": "it has finished",
		"/notices send " + id + " go on":        "name one of its children",
		"/notices send tw-1/a go on":            `no job "tw-1"`,
		"/notices send " + id + "/a":            "usage:",
	} {
		w.Run("-c", "-p", line).WantCode(1).WantStderr(want)
	}
	celltest.Lacks(t, slashOK(t, w.World, "/notices").Stdout, "go on")
	slashOK(t, w.World, "/notices send src/a and/or more", "sent ")
	w.Run("-p", "/teamworks watch "+id+"/a").WantCode(0).WantStdout("+two") // from another session
}

func TestTheNoticeToolSteersAChild(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	w.does("a", reads("job.json"))
	w.hold("a", 0, w.asked(supervisorRole, 5))
	w.play(supervisorRole, func(r *llmtest.Request) llmtest.Reply {
		send := func(child string) llmtest.Reply {
			celltest.Await(t.Context(), w.asked("a", 1))
			const call = `{"operation":"send","session":%q,"body":"Use tabs."}`
			return llmtest.Call("notice", fmt.Sprintf(call, w.job().ID+child))
		}
		switch len(w.requestsOf(supervisorRole)) {
		case 1:
			return llmtest.Call("tw", twNew)
		case 2:
			return llmtest.Call("tw", strings.ReplaceAll(twBg, "ID", w.job().ID))
		case 3:
			return send("/nobody")
		case 4:
			return send(":a")
		}
		return llmtest.Say("Supervised.")
	})
	w.Run("--yes", "-p", "go").WantAnswer("Supervised.")
	celltest.Contains(t, w.seenBy(supervisorRole), `no worker "nobody"`, "sent to "+w.job().ID+"/a")
	celltest.Contains(t, w.seenBy("a"), "From your supervisor: Use tabs.")
}

func TestAChildsRightsInWords(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "")
	w.Run("-p", "/teamworks new").WantCode(0)
	add := "/teamworks id:" + w.job().ID + " "
	slashOK(t, w.World, add+"works:look around read_only name:a", ", read-only")
	slashOK(t, w.World, add+"works:build it workspace:own", ", with its own workspace")
	slashOK(t, w.World, add+"works:explain read_only in this workspace: briefly")
	slashOK(t, w.World, add+"read_only:true works:look")
	w.Run("-c", "-p", add+"works:x workspace:mine").WantCode(1).WantStderr("must be own or shared")
	var got []string
	for _, c := range w.job().List {
		got = append(got, fmt.Sprintf("%s|%v|%s", c.Works, c.ReadOnly, c.Workspace))
	}
	want := "[look around|true| build it|false|own explain read_only in this workspace: briefly|false| look|true|]"
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

const wakeNote = "This turn began because a background job ended"

// startsJobs has the supervisor start a job and answer before its child does. Once
// woken it answers, or if eager, starts another.
func (w teamWorld) startsJobs(eager bool) {
	answered := make(chan struct{}, 100)
	w.play("a", func(*llmtest.Request) llmtest.Reply {
		select {
		case <-answered:
		case <-w.t.Context().Done():
		}
		return llmtest.Say(strings.Repeat("abc ", 100))
	})
	step := 0
	w.play(supervisorRole, func(*llmtest.Request) llmtest.Reply {
		step++
		switch {
		case step > 3 && !eager:
			return llmtest.Say("Heard of it.")
		case step%3 == 1:
			return llmtest.Call("tw", twNew)
		case step%3 == 2:
			return llmtest.Call("tw", strings.ReplaceAll(twBg, "ID", w.job().ID))
		}
		answered <- struct{}{}
		return llmtest.Say("Started.")
	})
}

func TestAHeadlessRunIsWokenOnlyIfAsked(t *testing.T) {
	t.Parallel()
	for setting, answer := range map[string]string{"": "Started.", "on": "Heard of it."} {
		t.Run(answer, func(t *testing.T) {
			t.Parallel()
			w := newTeam(t, together(plainChild("a")))
			w.startsJobs(false)
			w.Run("-p", "/teamworks wake "+setting).WantCode(0).WantStdout("wake: o")
			w.Run("--yes", "-p", "go").WantAnswer(answer)
			w.wantStatus(job.Completed)
			if setting == "on" {
				celltest.Contains(t, w.seenBy(supervisorRole), wakeNote, w.job().ID+" completed")
				w.wantRequests(supervisorRole, 4)
			}
		})
	}
}

func TestWakesInARowAreBounded(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	w.Set("teamwork_wake", true)
	w.startsJobs(true)
	w.Run("--yes", "-p", "go").WantCode(4).WantStderr("not woken again after 5 times in a row")
	w.wantRequests("a", 6)
}

func TestAWakeHasNoCostLimitOfItsOwn(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	dollarAToken(w.World)
	w.Set("teamwork_wake", true)
	w.startsJobs(true)
	w.Run("--yes", "--max-cost", "90", "-p", "go").WantCode(4).WantStderr("the model was not woken: the limit of $90")
	w.wantRequests(supervisorRole, 3)
}
