package alias

import (
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/tool"
	"cell/internal/tool/files"
	"cell/internal/tool/search"
	"cell/internal/tool/shell"
)

func ourTools() Find {
	tools := append(files.NewSet(nil, nil).Tools(), search.Tools(nil)...)
	box := tool.NewBox(append(tools, shell.New(shell.Options{}))...)
	return func(name string) (chat.ToolSpec, bool) { return box.Spec(name) }
}

func TestTranslate(t *testing.T) {
	t.Parallel()
	find := ourTools()
	for call, want := range map[string]string{
		// Each agent's own units.
		`Bash {"command":"make","timeout":90000,"description":"build"}`: `exec {"cmd":"make","timeout":90}`,
		`bash {"command":"make","timeout":90}`:                          `exec {"cmd":"make","timeout":90}`,
		`bash {"command":"make","timeout":120000}`:                      `exec {"cmd":"make","timeout":120}`,
		`shell_command {"command":"ls","timeout_ms":500,"workdir":"b"}`: `exec {"cmd":"ls","timeout":0.5,"wd":"b"}`,
		`shell {"command":["bash","-lc","a | b"]}`:                      `exec {"cmd":"a | b"}`,
		`exec {"cmd":["rm","a b"]}`:                                     `exec {"cmd":"rm 'a b'"}`,
		`exec_command {"cmd":"ls","shell":"/bin/bash","login":true}`:    `exec {"cmd":"ls"}`,
		`exec {"cmd":"x","sandbox_permissions":"require_escalated"}`:    `exec {"cmd":"x","unjailed":true}`,
		`Read {"file_path":"a","offset":10,"limit":5}`:                  `read {"limit":5,"offset":9,"path":"a"}`,
		`read {"path":"a","offset":10}`:                                 `read {"offset":10,"path":"a"}`,
		`read {"path":"a","start_line":10,"end_line":12}`:               `read {"limit":3,"offset":9,"path":"a"}`,
		`read {"filePath":"a","view_range":[3,-1]}`:                     `read {"offset":2,"path":"a"}`,
		`Grep {"pattern":"x"}`:                                          `rg {"count_only":true,"pattern":"x"}`,
		`Grep {"pattern":"x","output_mode":"content","-A":3,"-B":1}`:    `rg {"context":3,"count_only":false,"pattern":"x"}`,
		`Glob {"pattern":"*.go"}`:                                       `find {"pattern":"*.go"}`,
		`Edit {"file_path":"a","old_string":"x","new_string":""}`:       `edit {"content":"","path":"a","search":"x"}`,
		`edit {"path":"a","edits":[{"oldText":"x","newText":"y"}]}`:     `edit {"content":"y","path":"a","search":"x"}`,
		`functions.Exec {"cmd":"ls","env":{},"sudo":false}`:             `exec {"cmd":"ls"}`,

		// Slips.
		"write {\"path\":\"a\",\"content\":\"x\ny\"}": `write {"content":"x\u000ay","path":"a"}`,
		`read "{\"path\":\"a\"}"`:                     `read {"path":"a"}`,
		`read {"arguments":{"path":"a"}}`:             `read {"path":"a"}`,
		`write {"path":"a","content":{"z":1,"a":2}}`:  `write {"content":"{\n  \"z\": 1,\n  \"a\": 2\n}\n","path":"a"}`,
		`write {"file":"a.json","content":[]}`:        `write {"content":"[]\n","path":"a.json"}`,

		// What cannot be honoured is named, or stops the call.
		`read {"path":"a","pages":"1-2","limit":"few"}`:  `read {"path":"a"} ignored: limit (not of type integer), pages`,
		`read {"path":"a","file_path":"b"}`:              `read {"path":"a"} ignored: file_path (path was given too)`,
		`exec {"cmd":"rm x","env":{"A":"1"}}`:            `error: cannot honour the argument "env"`,
		`exec {"cmd":"rm x","wd":["build"]}`:             `error: wd must be a string`,
		`exec {"cmd":"a","wd":"x","workdir":"y"}`:        `error: say different things`,
		`exec {"cmd":"x","shell":"fish"}`:                `error: cannot honour the argument "shell"`,
		`exec {"cmd":["cd a","rm b"]}`:                   `error: give one string`,
		`write {"path":"a","content":"x","append":true}`: `error: cannot honour the argument "append"`,
		`write {"path":"a","content":["x","y"]}`:         `error: content must be a string`,
		`write {"path":"a","content":"cut of`:            `error: not valid JSON`,
		`edit {"path":"a","edits":[{},{}]}`:              `error: send a call for each`,
	} {
		name, arguments, _ := strings.Cut(call, " ")
		c, err := Translate(name, arguments, find)
		got := c.Tool + " " + string(c.Arguments)
		if len(c.Ignored) > 0 {
			got += " ignored: " + strings.Join(c.Ignored, ", ")
		}
		if fault, fails := strings.CutPrefix(want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), fault) {
				t.Errorf("%s gave %s, %v; want %s", call, got, err, want)
			}
		} else if got != want || err != nil {
			t.Errorf("%s gave %s, %v; want %s", call, got, err, want)
		}
	}
}

func TestNoSpellingShadowsAnArgumentOfOurs(t *testing.T) {
	t.Parallel()
	find := ourTools()
	for _, name := range []string{"ls", "read", "write", "edit", "rg", "find", "exec"} {
		spec, _ := find(name)
		for _, a := range spellingsOf(name) {
			if _, ours := spec.Parameters[a.Theirs]; ours && a.Ours != a.Theirs {
				t.Errorf("%s: %s has a meaning of its own", name, a.Theirs)
			}
		}
	}
}

// No prefix of a call is ever completed into one.
func FuzzCutOff(f *testing.F) {
	f.Add("a\nb\"}", 20)
	find := ourTools()
	f.Fuzz(func(t *testing.T, content string, keep int) {
		whole := `{"path":"a","content":` + string(encode(content)) + `}`
		if keep < 1 || keep >= len(whole) {
			t.Skip()
		}
		if c, err := Translate("write", whole[:keep], find); err == nil {
			t.Errorf("%q became %s", whole[:keep], c.Arguments)
		}
	})
}
