package alias

import (
	"encoding/json"
	"testing"

	"cell/internal/tool"
	"cell/internal/tool/files"
	"cell/internal/tool/shell"
)

func TestPatchSpellings(t *testing.T) {
	t.Parallel()
	find := tool.NewBox(files.NewSet(nil, nil).Patch(), shell.New(shell.Options{})).Spec
	const patch = "*** Begin Patch\n*** Add File: a\n+it's\n*** End Patch"
	const here = "apply_patch <<'EOF'\n" + patch + "\nEOF"
	quoted := string(encode(patch))
	command := func(line string) string { return `{"cmd":` + string(encode(line)) + `}` }
	for _, c := range []struct{ name, arguments, wd string }{
		{"apply_patch", patch, ""},
		{"apply_patch", quoted, ""},
		{"functions.apply_patch", `{"patch":` + quoted + `}`, ""},
		{"exec", command(here), ""},
		{"exec", command("apply_patch<<END\n" + patch + "\nEND\n\n"), ""},
		{"exec", command(`cd "a b" && ` + here), "a b"},
		{"Bash", `{"command":` + string(encode(here)) + `,"timeout":1000}`, ""},
		{"exec_command", `{"workdir":"x","cmd":` + string(encode("cd y && "+here)) + `}`, "x/y"},
		{"shell", `{"workdir":"x","command":["apply_patch",` + quoted + `]}`, "x"},
		{"shell", `{"command":["bash","-lc",` + string(encode(here)) + `]}`, ""},
	} {
		call, err := Translate(c.name, c.arguments, find)
		var got struct{ Input, Wd string }
		if err == nil {
			err = json.Unmarshal(call.Arguments, &got)
		}
		if err != nil || call.Tool != patchTool || got.Input != patch || got.Wd != c.wd {
			t.Errorf("%s %s became %s %s, %v", c.name, c.arguments, call.Tool, call.Arguments, err)
		}
	}
	for _, line := range []string{
		here + "\nmake", "make && " + here, "cd a; " + here, "cd $X && " + here, "cd - && " + here,
		"apply_patch <<'EOF' | tee log\n" + patch + "\nEOF", "cat <<'EOF'\n" + patch + "\nEOF",
		patchLine(patch) + "; ls ''",
	} {
		if call, err := Translate("exec", command(line), find); err != nil || call.Tool != "exec" {
			t.Errorf("%q, which does more than apply a patch, became %s, %v", line, call.Tool, err)
		}
	}
	if _, err := Translate("exec", command("apply_patch <<EOF\n*** Begin Patch\n+$HOME\nEOF"), find); err == nil {
		t.Error("a patch that a shell would expand was taken")
	}
}
