//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// sdkTypes names the vendors' request types. reasoning_content is the one addition:
// compatible servers send it, and get it back, but OpenAI's own never does.
const sdkTypes = `import type OpenAI from "openai";
import type Anthropic from "@anthropic-ai/sdk";
declare module "openai/resources/chat/completions/completions" {
  interface ChatCompletionAssistantMessageParam { reasoning_content?: string }
}
export type Chat = OpenAI.Chat.ChatCompletionCreateParamsStreaming;
export type Responses = OpenAI.Responses.ResponseCreateParamsStreaming;
export type Messages = Anthropic.MessageCreateParamsStreaming;
`

// vendorRequests returns the bodies that cell sends to a vendor's own host in two turns
// at each think level. The scripted server is the proxy, so nothing leaves the machine.
func vendorRequests(t *testing.T, style llmtest.Style, base, model string) (bodies []string) {
	t.Helper()
	for i, level := range []string{"auto", "off", "low", "med", "high", "max"} {
		w := celltest.New(t, llmtest.Sequence(
			llmtest.Calls(reads("a.png"), reads("missing"), patches("*** Add File: new\n+text")).
				Thinking("Look first.").Saying("Looking."),
			llmtest.Say("Seen.").Thinking("Enough."), llmtest.Say("Bye.")), celltest.Style(style))
		w.SetProvider("base", base)
		w.SetProvider("proxy", w.Server.URL)
		w.SetProvider("cache_ttl", []string{"5m", "1h"}[i%2])
		for _, variable := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY"} {
			w.Setenv(variable, "dummy-key")
		}
		w.Write("a.png", raggedBars(t))
		flags := []string{"--model", model, "--think", level}
		w.Run(append(flags, "-p", "Look.")...).WantCode(0)
		w.Run(append(flags, "-c", "-p", "And @a.png?")...).WantAnswer("Bye.")
		for _, r := range w.Requests() {
			bodies = append(bodies, string(r.Body))
		}
	}
	return bodies
}

func TestRequestsFitTheVendorsTypes(t *testing.T) {
	t.Parallel()
	modules := filepath.Join(celltest.NodePeers(t), "node_modules")
	tsc := filepath.Join(modules, "typescript", "bin", "tsc")
	if _, err := os.Stat(tsc); err != nil {
		celltest.Unavailable(t, "needs "+tsc+": run npm install again")
	}
	w := celltest.New(t, nil)
	if err := os.Symlink(modules, w.Path("node_modules")); err != nil {
		t.Fatal(err)
	}
	w.Write("package.json", `{"type":"module"}`)
	files := []string{w.Write("types.ts", sdkTypes)}
	write := func(name, kind, body string) {
		source := fmt.Sprintf("import type {%s} from './types.js';\nconst request: %[1]s = %s;\n", kind, body)
		files = append(files, w.Write(name+".ts", source))
	}

	const openAI, anthropic = "http://api.openai.com/v1", "http://api.anthropic.com"
	var planted []string
	for _, c := range []struct {
		style             llmtest.Style
		kind, base, model string
		holds             []string // what the last request must have, for the check to mean much
	}{
		{llmtest.Chat, "Chat", openAI, "gpt-5.2", []string{`"image_url"`, `"reasoning_effort"`}},
		{
			llmtest.Responses, "Responses", openAI, "gpt-5.6",
			[]string{`"input_image"`, `"custom_tool_call"`, `"function_call"`, `"encrypted_content"`, `"effort"`},
		},
		{llmtest.Anthropic, "Messages", anthropic, "claude-opus-5", []string{`"base64"`, `"signature"`, `"adaptive"`}},
		{llmtest.Anthropic, "Messages", anthropic, "claude-haiku-4-5", []string{`"budget_tokens"`}},
	} {
		bodies := vendorRequests(t, c.style, c.base, c.model)
		for i, body := range bodies {
			write(fmt.Sprint("sent-", c.model, "-", i), c.kind, body)
		}
		last := bodies[len(bodies)-1]
		celltest.Contains(t, last, c.holds...)
		for i, mistake := range []string{`"role":"human"`, `"role":"user","unheard_of":1`} {
			name := fmt.Sprint("planted-", c.model, "-", i)
			write(name, c.kind, strings.Replace(last, `"role":"user"`, mistake, 1))
			planted = append(planted, name+".ts(")
		}
	}

	args := []string{tsc, "--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext", "--pretty", "false"}
	report := w.Launch(w.Program(celltest.Need(t, "node"), append(args, files...)...)).Wait()
	celltest.Contains(t, report.Stdout, planted...)
	for line := range strings.Lines(report.Stdout + report.Stderr) {
		if !strings.HasPrefix(line, "planted-") && !strings.HasPrefix(line, " ") {
			t.Errorf("tsc: %.600s", line)
		}
	}
}
