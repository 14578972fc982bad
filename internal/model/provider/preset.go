// Package provider turns an entry in config.json into a model that can be asked.
//
// [Setup] and its helpers change the entries, and do no I/O. A [Pool] opens
// them: it finds the key and the proxy, and learns each model's context window,
// output limit and price from config, the server, and a built-in catalogue, in
// that order. Nothing that it learns is ever waited for.
package provider

import (
	"cmp"
	"slices"

	"cell/internal/state/config"
)

// Preset is a service that cell knows by name.
type Preset struct {
	Name        string
	Title       string
	APIStyle    string
	Base        string
	KeyVariable string
	Model       string // the default; none for a local server
	Local       bool   // runs on the person's machine, and usually needs no key
}

// The variables that are read for any host, by style.
const (
	openAIKey    = "OPENAI_API_KEY"
	anthropicKey = "ANTHROPIC_API_KEY"
)

// Presets returns the presets, in the order for a menu.
func Presets() []Preset {
	const chat = config.OpenAIChat
	return []Preset{
		{"anthropic", "Anthropic", config.Anthropic, "https://api.anthropic.com", anthropicKey, "claude-sonnet-5-5", false},
		{"openai", "OpenAI", config.OpenAIResponses, "https://api.openai.com/v1", openAIKey, "gpt-6.2-sol", false},
		{
			"openrouter", "OpenRouter", chat, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY",
			"anthropic/claude-sonnet-5.5", false,
		},
		{"deepseek", "DeepSeek", chat, "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-v4-pro", false},
		{
			"gemini", "Google Gemini", chat, "https://generativelanguage.googleapis.com/v1beta/openai",
			"GEMINI_API_KEY", "gemini-3.8-flash", false,
		},
		{"xai", "xAI", chat, "https://api.x.ai/v1", "XAI_API_KEY", "grok-4.7", false},
		{"mistral", "Mistral", chat, "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral-large-latest", false},
		{"groq", "Groq", chat, "https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b", false},
		{"moonshot", "Moonshot Kimi", chat, "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "kimi-k3.1-pro", false},
		{"zai", "Z.AI coding plan", chat, "https://api.z.ai/api/coding/paas/v4", "ZAI_API_KEY", "glm-5.4", false},
		{
			"dashscope", "Alibaba DashScope", chat,
			"https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen3.7-plus", false,
		},
		{"ollama", "Ollama", chat, "http://localhost:11434/v1", "OLLAMA_API_KEY", "", true},
		{"llama-cpp", "llama.cpp", chat, "http://localhost:8080/v1", "LLAMA_API_KEY", "", true},
		{"lm-studio", "LM Studio", chat, "http://localhost:1234/v1", "LM_API_TOKEN", "", true},
		{"vllm", "vLLM", chat, "http://localhost:8000/v1", "VLLM_API_KEY", "", true},
	}
}

// KeyVariables returns every environment variable that cell may take a key from.
func KeyVariables() []string {
	names := []string{anthropicToken, anthropicHeaders, azure.keyVariable, bedrock.keyVariable}
	for _, preset := range Presets() {
		names = append(names, preset.KeyVariable)
	}
	return names
}

func findPreset(match func(Preset) bool) (Preset, bool) {
	all := Presets()
	i := slices.IndexFunc(all, match)
	if i >= 0 {
		return all[i], true
	}
	return Preset{}, false
}

func presetNamed(name string) (Preset, bool) {
	return findPreset(func(p Preset) bool { return p.Name == name })
}

// vendorAt returns the hosted preset that has the same host as base.
func vendorAt(base string) (Preset, bool) {
	host := hostname(base)
	return findPreset(func(p Preset) bool { return !p.Local && hostname(p.Base) == host })
}

// presetOf returns p's preset: the one with its host, or failing that the one with its
// name.
func presetOf(p config.Provider) (Preset, bool) {
	if preset, ok := vendorAt(Base(p)); ok {
		return preset, true
	}
	return presetNamed(p.Name)
}

// Base returns the URL that a provider is asked at. An entry with none has its
// preset's, or else that of its style's vendor.
func Base(p config.Provider) string {
	if p.Base == "" {
		preset, ok := presetNamed(p.Name)
		if !ok {
			preset, _ = presetNamed(cmp.Or(p.Style, config.OpenAI))
		}
		p.Base = preset.Base
	}
	base, _, err := parseBase(p.Base)
	if err != nil {
		return p.Base
	}
	return forStyle(base, p.APIStyle)
}
