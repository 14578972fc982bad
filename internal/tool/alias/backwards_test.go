package alias

import (
	"path"
	"strings"
	"testing"
)

func absolute(p string) string { return path.Join("/w", strings.TrimPrefix(p, "/w")) }

func TestViewsGoThereAndBack(t *testing.T) {
	for _, c := range []struct{ tool, arguments, view, update, back string }{
		{
			"exec", `{"cmd":"a && b","timeout":90,"wd":"sub"}`, `Bash {"command":"a && b","timeout":90000,"wd":"sub"}`,
			`{"command":"c","timeout":5000}`, `{"cmd":"c","timeout":5,"wd":"sub"}`,
		},
		{
			"exec", `{"job":"b1","input":"ls"}`, `Bash {"command":"ls","job":"b1"}`,
			`{"command":"pwd"}`, `{"input":"pwd","job":"b1"}`,
		},
		{"exec", `{"stop":"b1"}`, `KillShell {"shell_id":"b1"}`, `{"shell_id":"b2"}`, `{"stop":"b2"}`},
		{
			"read", `{"path":"a","offset":9}`, `Read {"file_path":"/w/a","offset":10}`,
			`{"file_path":"/w/b","offset":1}`, `{"offset":0,"path":"/w/b"}`,
		},
		{"read", `{"path":"https://a.test"}`, `WebFetch {"url":"https://a.test"}`, `{"url":"u","prompt":"p"}`, `{"path":"u"}`},
		{
			"edit", `{"path":"a","from":2,"content":"x"}`, `Edit {"file_path":"/w/a","from":2,"new_string":"x","old_string":""}`,
			`{"file_path":"/w/a","new_string":"y"}`, `{"content":"y","from":2,"path":"/w/a"}`,
		},
		{
			"rg", `{"pattern":"p"}`, `Grep {"output_mode":"content","path":"/w","pattern":"p"}`,
			`{"pattern":"q","output_mode":"count"}`, `{"count_only":true,"pattern":"q"}`,
		},
		{
			"mcp", `{"operation":"call","tool":"get","arguments":"{\"id\":1234567890123456789}"}`,
			`mcp__my_db__get {"id":1234567890123456789}`,
			`{"id":2}`, `{"arguments":"{\"id\":2}","operation":"call","tool":"get"}`,
		},
	} {
		v := Views(Call{Tool: c.tool, Arguments: []byte(c.arguments)}, "my.db/get", absolute)[0]
		if got := v.Name + " " + string(v.Input); got != c.view {
			t.Errorf("%s is seen as %s, want %s", c.arguments, got, c.view)
		}
		back, err := v.Arguments([]byte(c.update))
		if err != nil || strings.TrimSpace(string(back)) != c.back {
			t.Errorf("%s comes back as %s (%v), want %s", c.update, back, err, c.back)
		}
	}
}

func TestAPatchIsSeenFileByFile(t *testing.T) {
	const patch = `*** Begin Patch\n*** Add File: a\n+one\n*** Update File: b\n*** Move to: c\n@@\n same\n-old\n+new\n` +
		`*** Delete File: d\n*** End Patch`
	var got []string
	for _, v := range Views(Call{Tool: patchTool, Arguments: []byte(`{"wd":"s","input":"` + patch + `"}`)}, "", absolute) {
		got = append(got, v.Name+" "+string(v.Input))
	}
	want := `Write {"content":"one\n","file_path":"/w/s/a"}
Edit {"file_path":"/w/s/b","new_string":"same\nnew","old_string":"same\nold"}
Edit {"file_path":"/w/s/c","new_string":"same\nnew","old_string":"same\nold"}
Edit {"file_path":"/w/s/d","new_string":"","old_string":""}`
	if strings.Join(got, "\n") != want {
		t.Error(strings.Join(got, "\n"))
	}
}
