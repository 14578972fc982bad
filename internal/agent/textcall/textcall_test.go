package textcall

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"cell/internal/chat"
)

func find(name string) (chat.ToolSpec, bool) {
	types := map[string]string{"content": "string", "limit": "integer", "all": "boolean"}
	return chat.ToolSpec{Name: name, Parameters: types}, name == "ls" || name == "write"
}

const (
	ls     = "<function=ls></function>"
	lsJSON = `{"name":"ls","arguments":{}}`
	failed = "failed attempt"
	answer = "answer"
)

func content(value string) string {
	return "<function=write><parameter=content>" + value + "</parameter></function>"
}

// samples pairs replies with their prose and calls.
func samples() [][2]string {
	return [][2]string{
		{ls, "|ls{}"},
		{"Look.\n\n" + ls + "\n", "Look.|ls{}"},
		{"Look at `a`." + ls, "Look at `a`.|ls{}"},
		{"```\ncode\n```\n" + ls, "```\ncode\n```|ls{}"},
		{ls + "\n</tool_call>", "|ls{}"},
		{"<tool_call>\n" + content("\n a\n\n") + "\n</tool_call>", `|write{"content":" a\n"}`},
		{content("a\n"), `|write{"content":"a\n"}`},
		{content("12"), `|write{"content":"12"}`},
		{content("```\n<b>&lt;</function>"), `|write{"content":"` + "```" + `\n<b>&lt;</function>"}`},
		{"<function=ls><parameter=limit>\n3\n</parameter><parameter=all>True</parameter></function>",
			`|ls{"all":true,"limit":3}`},
		{`<function=ls>{"a":"}"}</function>`, `|ls{"a":"}"}`},
		{"<tool_call>" + lsJSON + "</tool_call>\n<tool_call>" + lsJSON + "</tool_call>", "|ls{}|ls{}"},
		{"<tool_call>[" + lsJSON + "," + lsJSON + "]</tool_call>", "|ls{}|ls{}"},
		{`<tool_call>{"name":"ls","arguments":"{\"a\":1}"}</tool_call>`, `|ls{"a":1}`},
		{"<tool_call>{\"name\":\"ls\",\"arguments\":{\"a\":\"\n</tool_call>\"}}</tool_call>", `|ls{"a":"\u000a</tool_call>"}`},
		{`<function_calls><invoke name="ls"><parameter name="path">a</parameter></invoke></function_calls>`, `|ls{"path":"a"}`},
		{"[TOOL_CALLS] [" + lsJSON + "]", "|ls{}"},
		{"So.[TOOL_CALLS]ls[ARGS]{}[TOOL_CALLS]ls{}", "So.|ls{}|ls{}"},
		{lsJSON, "|ls{}"},
		{"```json\n" + lsJSON + "\n```", "|ls{}"},
		{"```xml\n" + ls + "\n```", "|ls{}"},
		{`{"type":"function","function":` + lsJSON + "}", "|ls{}"},
		{content("a") + " is one way.\n" + ls, content("a") + " is one way.|ls{}"},

		{"Write " + ls + " to list.", answer},
		{"Write " + ls + ".", answer},
		{ls + "\nThat lists.", answer},
		{"So: `" + ls + "`", answer},
		{"So:\n```\n" + ls + "\n```", answer},
		{"So:\n````\n```\n" + ls, answer},
		{"So:\n\n    " + ls, answer},
		{"It said:\n> " + ls, answer},
		{"So:\n```json\n" + lsJSON + "\n```", answer},
		{"So: " + lsJSON, answer},
		{lsJSON + " lists.", answer},
		{"The <tool_call> tag and <function=ls> are marks, like [TOOL_CALLS]", answer},
		{"<tool_call>{oops}</tool_call> is wrong.", answer},
		{"Say <function=weather></function>", answer},
		{`{"name":"ls","version":"1"}`, answer},
		{`{"name":"ls","description":"Lists","parameters":{}}`, answer},
		{`{"name":"weather","arguments":{}}`, answer},

		{"<function=weather></function>", failed},
		{"So.\n" + ls + "<function=weather></function>", failed},
		{"<tool_call>" + lsJSON, failed},
		{"So.\n<tool_call>", failed},
		{ls + "<function=write><parameter=content>a", failed},
		{ls + "}", failed},
		{"<function=write><parameter=path>a<parameter=content>b</parameter></function>", failed},
		{"<function=ls><parameter=a>1</parameter><parameter=a>2</parameter></function>", failed},
		{content("a</parameter>b"), failed},
		{`<tool_call>{"name":"ls","arguments":{,}}</tool_call>`, failed},
		{`<tool_call>{"name":"ls","path":"a"}</tool_call>`, failed},
		{"<tool_call>[]</tool_call>", failed},
		{`{"name":"ls","arguments":{"path":"a`, failed},
		{lsJSON + "}", failed},
	}
}

func TestParse(t *testing.T) {
	for _, sample := range samples() {
		found, err := Parse(sample[0], find)
		got := found.Prose
		for _, c := range found.Calls {
			got += "|" + c.Name + c.Arguments
		}
		if err != nil {
			got = failed
		} else if got == "" {
			got = answer
		}
		if got != sample[1] {
			t.Errorf("%q: got %q (%v), want %q", sample[0], got, err, sample[1])
		}
	}
}

func TestNoPartOfACallIsTaken(t *testing.T) {
	for _, whole := range []string{
		content("a"), "<tool_call>" + content("a") + "</tool_call>", "<tool_call>" + lsJSON + "</tool_call>", lsJSON,
		`<invoke name="ls"><parameter name="a">b</parameter></invoke>`, `[TOOL_CALLS]ls[ARGS]{"a":{}}`,
	} {
		for end := range len(whole) {
			if found, _ := Parse(whole[:end], find); len(found.Calls) > 0 {
				t.Errorf("%q gave %v", whole[:end], found.Calls)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples() {
		f.Add(sample[0])
	}
	f.Fuzz(func(t *testing.T, reply string) {
		found, err := Parse(reply, find)
		if err != nil && len(found.Calls) > 0 || !strings.Contains(reply, found.Prose) {
			t.Fatalf("got %+v, %v", found, err)
		}
		for _, c := range found.Calls {
			var arguments map[string]json.RawMessage
			if _, offered := find(c.Name); !offered || json.Unmarshal([]byte(c.Arguments), &arguments) != nil {
				t.Fatalf("got %+v", c)
			}
		}
		fence := strings.Repeat("`", len(reply)+3)
		if quoted, err := Parse("So:\n"+fence+"\n"+reply+"\n"+fence, find); err != nil || len(quoted.Calls) > 0 {
			t.Fatalf("in a code block, got %+v, %v", quoted, err)
		}
	})
}

// BenchmarkParse repeats pieces that invite a second look. Their speed must not fall with size.
func BenchmarkParse(b *testing.B) {
	for _, piece := range []string{ls, ls + "x ", "<tool_call>{", "<tool_call>x ", "[TOOL_CALLS]a.", "<function=", "`` ` ", " >", "[{"} {
		for _, size := range []int{1 << 16, 1 << 20} {
			reply := strings.Repeat(piece, size/len(piece)) + " the end"
			b.Run(fmt.Sprint(piece, size), func(b *testing.B) {
				b.SetBytes(int64(len(reply)))
				for b.Loop() {
					_, _ = Parse(reply, find)
				}
			})
		}
	}
}
