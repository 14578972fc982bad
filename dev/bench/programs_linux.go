package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const dummyKey = "dummy-key-for-the-benchmark"

// A program is an agent and its set-up. In args, env and config, @URL@ is the mock.
type program struct {
	name, bin          string
	npm, version       string   // empty for what is built here
	postInstall        string   // the package's script that links its binary into place
	args, env          []string // the prompt follows args
	firstArgs          []string // go before args in the warm-up run
	configFile, config string   // under the home
	tool, toolArgs     string   // how it reads the file %s
}

func (p program) isCell() bool { return p.bin == "cell" }

func (p program) prefix(peers string) string {
	return filepath.Join(peers, "pkgs", p.bin+"-"+p.version)
}

func (p program) installed(peers string) string {
	return filepath.Join(p.prefix(peers), "node_modules", ".bin", p.bin)
}

// choose returns the programs that a comma-separated list names, or all for "".
func choose(only string) ([]program, error) {
	all := programs()
	if only == "" {
		return all, nil
	}
	names := strings.Split(only, ",")
	for _, name := range names {
		if !slices.ContainsFunc(all, func(p program) bool { return p.name == name || p.bin == name }) {
			return nil, fmt.Errorf("no program is called %q; see -h", name)
		}
	}
	return slices.DeleteFunc(all, func(p program) bool {
		return !slices.Contains(names, p.name) && !slices.Contains(names, p.bin)
	}), nil
}

func programs() []program {
	return []program{{
		name: "codex", bin: "codex", npm: "@openai/codex", version: "0.177.3",
		args: []string{"exec"}, env: []string{"MOCK_KEY=" + dummyKey},
		configFile: ".codex/config.toml", config: codexConfig,
		tool: "exec_command", toolArgs: `{"cmd":"cat %s"}`,
	}, {
		name: "claude", bin: "claude", npm: "@anthropic-ai/claude-code", version: "2.1.358", postInstall: "install.cjs",
		args: []string{"-p"},
		env: []string{
			"ANTHROPIC_BASE_URL=@URL@", "ANTHROPIC_API_KEY=" + dummyKey,
			"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTO_COMPACT=1",
		},
		tool: "Read", toolArgs: `{"file_path":"%s"}`,
	}, {
		name: "pi", bin: "pi", npm: "@earendil-works/pi-coding-agent", version: "1.10.0",
		args:       []string{"--provider", "mock", "--model", "mock", "-p"},
		env:        []string{"PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1"},
		configFile: ".pi/agent/models.json", config: piConfig,
		tool: "read", toolArgs: `{"path":"%s"}`,
	},
		cell("chat", "openai-chat", "@URL@/v1"),
		cell("responses", "openai-responses", "@URL@/v1"),
		cell("anthropic", "anthropic", "@URL@"),
		{
			name: "floor", bin: "floor", args: []string{"@URL@/v1/chat/completions"},
			tool: "read", toolArgs: `{"path":"%s"}`,
		},
	}
}

// cell describes cell in one API style: default settings, the key in the vault, and a
// window so large that it never compacts.
func cell(name, style, base string) program {
	return program{
		name: "cell-" + name, bin: "cell",
		args: []string{"-p"}, firstArgs: []string{"--provider", "mock", "--key", dummyKey},
		configFile: ".cell/config.json", config: fmt.Sprintf(cellConfig, style, base),
		tool: "read", toolArgs: `{"path":"%s"}`,
	}
}

const cellConfig = `{"current_provider": "mock", "current_model": "mock", "providers": [
	{"name": "mock", "api_style": %q, "base": %q, "model_context_windows": {"mock": 100000000}}]}`

const piConfig = `{"providers": {"mock": {"baseUrl": "@URL@/v1", "api": "openai-completions",
	"apiKey": "` + dummyKey + `", "models": [{"id": "mock", "contextWindow": 2000000}]}}}`

const codexConfig = `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[feedback]
enabled = false
[features]
plugins = false
[model_providers.mock]
name = "mock"
base_url = "@URL@/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`
