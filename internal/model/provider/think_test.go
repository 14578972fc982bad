package provider

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/state/config"
)

// recorder answers for every host in memory, and keeps the requests' bodies.
type recorder struct {
	bodies []gjson.Result
	reject func(body gjson.Result) string // the server's complaint, if it has one
}

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	data, err := io.ReadAll(req.Body)
	body := gjson.ParseBytes(data)
	r.bodies = append(r.bodies, body)
	if r.reject != nil && r.reject(body) != "" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, r.reject(body))
		return w.Result(), err
	}
	fmt.Fprint(w, "data: {\"type\":\"response.completed\"}\n\ndata: {\"type\":\"message_stop\"}\n\ndata: [DONE]\n\n")
	return w.Result(), err
}

// open opens a model of a preset, with the recorder for its network.
func (r *recorder) open(t *testing.T, preset, name string) llm.Model {
	t.Helper()
	pool, p := newPool(t), newProvider(t, preset, "", "")
	pool.clients[p.Proxy] = &http.Client{Transport: r}
	pool.UseKey(p.Name, "dummy")
	m, err := pool.Open(p, name, nil)
	must(t, err)
	m.(*model).with(name, func(k *knowledge) { k.asked = afterReply }) // so that no list is fetched
	return m
}

func thinkAt(level chat.Think) llm.Request {
	return llm.Request{
		Think:    level,
		Messages: []*chat.Message{{Role: chat.System, Content: "Be brief."}, {Role: chat.User, Content: "hi"}},
	}
}

// thinkFields writes the members that carry the think level, without quotes.
func thinkFields(body gjson.Result) string {
	var fields []string
	for name := range strings.FieldsSeq(
		"thinking output_config reasoning enable_thinking thinking_budget reasoning_effort chat_template_kwargs") {
		if body.Get(name).Exists() {
			fields = append(fields, name+"="+strings.ReplaceAll(body.Get(name).Raw, `"`, ""))
		}
	}
	return strings.Join(fields, " ")
}

// levels is what is sent at auto, off, low, med, high and max.
type levels [6]string

// each fills the pattern with each of six words. A word of "-" is for nothing sent.
func each(pattern, words string) (l levels) {
	for i, word := range strings.Fields(words) {
		if word != "-" {
			l[i] = fmt.Sprintf(pattern, word)
		}
	}
	return l
}

func (l levels) off(fields string) levels {
	l[chat.ThinkOff] = fields
	return l
}

func wantLevels(t *testing.T, preset, name string, want levels) (last gjson.Result) {
	t.Helper()
	var r recorder
	m := r.open(t, preset, name)
	for level := chat.ThinkAuto; level <= chat.ThinkMax; level++ {
		ask(t, m, thinkAt(level))
		last = r.bodies[len(r.bodies)-1]
		got := thinkFields(last)
		if got != want[level] {
			t.Errorf("%s:%s at %s:\n got %s\nwant %s", preset, name, level, got, want[level])
		}
	}
	return last
}

const (
	effort      = "reasoning_effort=%s"
	adaptive    = "thinking={type:adaptive,display:summarized} output_config={effort:%s}"
	responding  = "reasoning={effort:%s,summary:auto}"
	glm         = "thinking={type:enabled,clear_thinking:false} reasoning_effort=%s"
	switchedOff = "thinking={type:disabled}"
)

func TestWhatEachPresetsDefaultModelIsSent(t *testing.T) {
	t.Parallel()
	const claude = "high low low medium high max"
	pinned := map[string]struct {
		model, limit string
		levels
	}{
		"anthropic": {"claude-sonnet-5-5", "max_tokens=128000",
			each(adaptive, claude).off("thinking={type:between_tools} output_config={effort:low}")},
		"openai":     {"gpt-6.2-sol", "max_output_tokens=128000", each(responding, "medium low low medium high max")},
		"openrouter": {"anthropic/claude-sonnet-5.5", "max_tokens=128000", each("reasoning={effort:%s}", claude)},
		"deepseek": {"deepseek-v4-pro", "max_tokens=384000",
			each("thinking={type:enabled} "+effort, "high - high high high max").off(switchedOff)},
		"gemini":   {"gemini-3.8-flash", "max_tokens=65536", each(effort, "high low low medium high high")},
		"xai":      {"grok-4.7", "max_tokens=125000", each(effort, "high low low medium high xhigh")},
		"mistral":  {"mistral-large-latest", "max_tokens=262144", each(effort, "high low low medium high high")},
		"groq":     {"openai/gpt-oss-120b", "max_tokens=65536", each(effort, "medium low low medium high high")},
		"moonshot": {"kimi-k3.1-pro", "max_tokens=128000", each(effort, "high low low high high max")},
		"zai":      {"glm-5.4", "max_tokens=131072", each(glm, "high low low high high max")},
		"dashscope": {"qwen3.7-plus", "max_tokens=65536", levels{
			"enable_thinking=true", "enable_thinking=false",
			"enable_thinking=true thinking_budget=2048", "enable_thinking=true thinking_budget=8192",
			"enable_thinking=true thinking_budget=16384", "enable_thinking=true thinking_budget=32768",
		}},
	}
	for _, preset := range Presets() {
		want := pinned[preset.Name]
		if preset.Model != want.model {
			t.Errorf("%s's default model is %q, but %q is pinned", preset.Name, preset.Model, want.model)
		}
		if preset.Local {
			wantLevels(t, preset.Name, "unheard-of", each(effort, "- - low medium high high"))
		}
		if want.model == "" {
			continue
		}
		body := wantLevels(t, preset.Name, want.model, want.levels)
		name, _, _ := strings.Cut(want.limit, "=")
		limit := name + "=" + body.Get(name).Raw
		if body.Get("model").Str != want.model || limit != want.limit {
			t.Errorf("%s: sent %s", preset.Name, body)
		}
	}
}

func TestThinkLevelsOfOtherModels(t *testing.T) {
	t.Parallel()
	const budget = "thinking={type:enabled,budget_tokens:%s}"
	claude := each(adaptive, "high low low medium high max")
	on := each("thinking={type:%s}", strings.Repeat("enabled ", 6))
	disabled := claude.off(switchedOff + " output_config={effort:low}")
	for name, want := range map[string]levels{
		"anthropic:claude-haiku-4-5":             each(budget, "8192 - 2048 8192 16384 32768"),
		"anthropic:claude-3-7-sonnet-20250219":   each(budget, "8192 - 2048 8192 16384 24000"),
		"anthropic:claude-sonnet-4-6":            claude.off(""),
		"anthropic:claude-opus-4-8":              claude.off(""),
		"anthropic:claude-sonnet-5":              disabled,
		"anthropic:anthropic.claude-opus-5-v1:0": disabled,
		"anthropic:claude-haiku-5-5":             disabled,
		"anthropic:claude-opus-5-5":              each(adaptive, "medium low low medium high max"),
		"anthropic:claude-fable-5":               claude,
		"anthropic:unheard-of":                   each(budget, "- - 2048 8192 16384 24000"),
		"openai:gpt-5.5":                         each(responding, "medium none low medium high xhigh"),
		"openai:gpt-5":                           each(responding, "medium minimal low medium high high"),
		"openai:gpt-5-pro":                       each(responding, "high high high high high high"),
		"openai:unheard-of":                      each(responding, "- - low medium high xhigh"),
		"moonshot:kimi-k2.6":                     on.off(switchedOff),
		"moonshot:kimi-k2.7-code":                on,
		"zai:glm-5.2":                            each(glm, "high - high high high max").off(switchedOff),
		"groq:qwen/qwen3.8-27b":                  each(effort, "high none low medium high high"),
		"xai:unheard-of":                         each(effort, "- - low medium high xhigh"),
		"vllm:openai/gpt-oss-20b":                each(effort, "medium low low medium high high"),
		"dashscope:qwen3.8-max": each("enable_thinking=true "+effort, "medium - low medium xhigh xhigh").
			off("enable_thinking=false"),
	} {
		preset, model, _ := strings.Cut(name, ":")
		wantLevels(t, preset, model, want)
	}
}

func TestARejectedThinkLevelIsResentOnceAndStaysDropped(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		preset, model       string
		level               chat.Think
		rejected, complaint string
		then                string
		warnings            int
	}{
		{"ollama", "llama3", chat.ThinkHigh, "effort", `"llama3" does not support thinking`, "", 1},
		{"xai", "grok-4.7", chat.ThinkLow, "effort", "Model grok-4.7 does not support parameter reasoningEffort.", "", 1},
		{"xai", "grok-4.7", chat.ThinkAuto, "effort", "Model grok-4.7 does not support parameter reasoningEffort.", "", 0},
		{"groq", "m", chat.ThinkMed, "effort", "`reasoning_effort` is not supported with this model", "", 1},
		{"openai", "m", chat.ThinkLow, "effort", `"m" does not support thinking`, "", 1},
		{"anthropic", "m", chat.ThinkLow, "thinking", `"m" does not support thinking`, "", 1},
		{
			"openai", "gpt-6.2-sol", chat.ThinkMax, "max", "Unsupported value: 'max' is not supported with this model",
			fmt.Sprintf(responding, "high"), 0,
		},
		{
			"anthropic", "claude-sonnet-5-5", chat.ThinkOff, "between_tools",
			`"thinking.type.between_tools" is not supported for this model`, fmt.Sprintf(adaptive, "low"), 0,
		},
	} {
		r := recorder{reject: func(body gjson.Result) string {
			if strings.Contains(thinkFields(body), c.rejected) {
				return c.complaint
			}
			return ""
		}}
		m, warnings := r.open(t, c.preset, c.model), 0
		for range 2 {
			_, err := m.Stream(t.Context(), thinkAt(c.level), func(h chat.Happening) {
				if info, ok := h.(chat.Info); ok && info.Warning {
					warnings++
				}
			})
			must(t, err)
		}
		last := thinkFields(r.bodies[len(r.bodies)-1])
		if len(r.bodies) != 3 || last != c.then || warnings != c.warnings {
			t.Errorf("%+v: %d requests and %d warnings, ending with %q", c, len(r.bodies), warnings, last)
		}
	}
}

func TestALargeRequestIsCostedAtItsTier(t *testing.T) {
	t.Parallel()
	const name = "grok-4.7" // $2 and $6 a million, and twice that above 200,000
	for _, c := range []struct {
		input  int
		prices map[string]config.Price
		want   float64
	}{
		{200_000, nil, 0.4 + 0.006},
		{200_001, nil, 0.800004 + 0.012},
		{300_000, map[string]config.Price{name: {Input: 1, Output: 1}}, 0.301},
	} {
		p, pool := newProvider(t, "xai", "", ""), newPool(t)
		p.ModelPrices = c.prices
		m := openWith(t, pool, p, name, nil, func(llm.Request) (llm.Reply, error) {
			return llm.Reply{Message: &chat.Message{Usage: chat.Usage{Input: c.input, Output: 1000}}}, nil
		})
		m.(*model).with(name, func(k *knowledge) { k.asked = afterReply }) // so that no list is fetched
		got := ask(t, m, llm.Request{}).Message.Usage.Cost
		if math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestEveryRowOfTheCatalogueReads(t *testing.T) {
	t.Parallel()
	for line := range strings.Lines(catalogue) {
		name, row, _ := strings.Cut(strings.TrimSpace(line), "\t")
		info, ok := parseRow(name, row)
		if line[0] != '#' && (!ok || info.MaxOutput <= 0 || info.MaxOutput >= info.Window) {
			t.Errorf("%q gives %+v", line, info)
		}
	}
}
