//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestEachCheckFailsBeforeItsSolutionAndPassesAfter(t *testing.T) {
	celltest.Need(t, "python3")
	for _, task := range allTasks() {
		t.Run(task.name, func(t *testing.T) {
			t.Parallel()
			b := box(t.TempDir())
			if err := b.reset(nil, task.files); err != nil {
				t.Fatal(err)
			}
			if _, err := b.script(t.Context(), task.check); err == nil {
				t.Error("the check passes with nothing done")
			}
			for _, script := range []string{task.solution, task.check} {
				if output, err := b.script(t.Context(), script); err != nil {
					t.Fatalf("%s: %v\n%s", script, err, output)
				}
			}
		})
	}
}

// through evaluates cell against a scripted model, and returns the table's rows by task.
func through(t *testing.T, style llmtest.Style, script llmtest.Script, args ...string) (map[string][]string, error) {
	t.Helper()
	server, err := llmtest.Start(script, llmtest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	var table strings.Builder
	err = evaluate(t.Context(), append([]string{
		"-bin", celltest.Binary(t), "-base", server.Base(style), "-style", string(style), "-model", "m",
		"-out", t.TempDir(),
	}, args...), &table)
	rows := map[string][]string{}
	for line := range strings.Lines(table.String()) {
		cells := strings.Fields(line)
		rows[cells[0]] = cells[1:]
	}
	return rows, err
}

func TestCountsAndKeepsARun(t *testing.T) {
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		out := t.TempDir()
		rows, err := through(t, style, llmtest.Sequence(
			llmtest.Calls(llmtest.Call("read", `{"path":"gone.txt"}`), llmtest.Call("exec", `{"cmd":"exit 3"}`)),
			llmtest.Call("exec", `{"cmd":"mv notes.txt NOTES.md"}`),
			llmtest.Say("Moved."),
			llmtest.Say("Deleted, I claim."),
		), "-only", "move,subfolder", "-prices", "1000000,0", "-out", out)
		if err != nil {
			t.Fatal(err)
		}
		// Solved, rounds, calls and refused. The command that failed was not refused.
		for name, want := range map[string]string{"move": "yes 3 3 1", "subfolder": "no 1 0 0", "total": "1/2 4 3 1"} {
			if got := strings.Join(rows[name][:4], " "); got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
		input, cost := rows["total"][4], rows["total"][7]
		if input == "0" || cost != "$"+input+".0000" {
			t.Errorf("%s input tokens at a dollar each cost %s", input, cost)
		}
		transcript, err := os.ReadFile(filepath.Join(out, "cell", "move.jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		celltest.Contains(t, string(transcript), "mv notes.txt", "Moved.")
	})
}

func TestLimitsEndATask(t *testing.T) {
	for ending, c := range map[string]struct {
		reply       llmtest.Reply
		flag, value string
	}{
		outOfRounds: {llmtest.Call("ls", `{}`), "-rounds", "2"},
		outOfTime:   {llmtest.Say("Wait.").Hang(), "-timeout", "200ms"},
	} {
		rows, err := through(t, llmtest.Chat, llmtest.Always(c.reply), "-only", "move", c.flag, c.value)
		if err != nil {
			t.Fatal(err)
		}
		if row := rows["move"]; row[0] != "no" || row[len(row)-1] != ending {
			t.Errorf("%s: got %q", c.flag, row)
		}
	}
}

func TestFaultsAreNotScores(t *testing.T) {
	for want, args := range map[string][]string{
		"bad key":                 nil,
		`no task is named "nope"`: {"-only", "move,nope"},
		"is not cell or pi":       {"-agent", "other"},
		"must be positive":        {"-rounds", "0"},
	} {
		rows, err := through(t, llmtest.Chat, llmtest.Always(llmtest.Fail(401, "bad key")), args...)
		if err == nil || !strings.Contains(err.Error(), want) || rows["total"] != nil {
			t.Errorf("%q: got %v and the total %q, want %q", args, err, rows["total"], want)
		}
	}
}

func TestCountsPisEvents(t *testing.T) {
	const turn = `{"type":"turn_end","message":{"stopReason":"toolUse","usage":{"input":5,"output":2,"cacheRead":9}},
		"toolResults":[{"isError":true,"content":[{"type":"text","text":"Command exited with code 1"}]},
		{"isError":true,"content":[{"type":"text","text":"ENOENT"}]},{"isError":false}]}`
	var got result
	countPi([]byte(turn), &got, 2)
	if got.ending != "" {
		t.Errorf("ended after one round of two: %s", got.ending)
	}
	countPi([]byte(turn), &got, 2)
	want := result{rounds: 2, calls: 6, refused: 2, tokens: tokens{10, 4, 18, 0}, ending: outOfRounds}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
