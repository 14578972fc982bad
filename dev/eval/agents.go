package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
)

// An agent is how to start a program and how to read its JSON events.
type agent struct {
	homeFiles map[string]string
	args, env []string // the prompt follows args
	stdin     string
	count     func(event []byte, r *result)
}

func newAgent(s settings) (agent, error) {
	switch s.agent {
	case "cell":
		return cellAgent(s), nil
	case "pi":
		return piAgent(s), nil
	}
	return agent{}, fmt.Errorf("-agent %q is not cell or pi", s.agent)
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

const cellConfig = `{"current_provider": "eval", "current_model": %[1]s, "providers": [{"name": "eval",
	"base": %[2]s, "api_style": %[3]s, "model_context_windows": {%[1]s: %[4]d}, "max_output_tokens": %[5]d}]}`

func cellAgent(s settings) agent {
	config := fmt.Sprintf(cellConfig, quote(s.model), quote(s.base), quote(s.style), s.context, s.replyTokens)
	return agent{
		homeFiles: map[string]string{".cell/config.json": config},
		args:      []string{"--json", "--yes", "--no-save", "--key", "-", "--max-rounds", strconv.Itoa(s.rounds), "-p"},
		stdin:     s.key + "\n",
		count:     func(line []byte, r *result) { countCell(line, r, s.rounds) },
	}
}

// cellExit matches the result of a command that ran and failed, which is no refusal.
var cellExit = regexp.MustCompile(`(?m)^exitcode=\d+$`)

func countCell(line []byte, r *result, maxRounds int) {
	var event struct {
		Type, Content, Reason, Error string
		IsError                      bool `json:"is_error"`
		Input                        int  `json:"input_tokens"`
		Output                       int  `json:"output_tokens"`
		CacheRead                    int  `json:"cached_tokens"`
		CacheWrite                   int  `json:"cache_write_tokens"`
	}
	if json.Unmarshal(line, &event) != nil {
		return
	}
	switch event.Type {
	case "usage":
		r.rounds++
		uncached := event.Input - event.CacheRead - event.CacheWrite
		r.tokens.add(tokens{uncached, event.Output, event.CacheRead, event.CacheWrite})
	case "tool_result":
		r.calls++
		if event.IsError && !cellExit.MatchString(event.Content) {
			r.refused++
		}
	case "end":
		r.ending, r.failure = event.Reason, event.Error
		if event.Reason == "stalled" && r.rounds >= maxRounds {
			r.ending = outOfRounds
		}
	}
}

const piModels = `{"providers": {"eval": {"baseUrl": %s, "api": %s, "apiKey": "$` + keyVariable + `",
	"models": [{"id": %s, "contextWindow": %d, "maxTokens": %d}]}}}`

// piAPI returns pi's name for an API style, or "" if there is no such style.
func piAPI(style string) string {
	return map[string]string{
		"openai-chat": "openai-completions", "openai-responses": "openai-responses", "anthropic": "anthropic-messages",
	}[style]
}

func piAgent(s settings) agent {
	models := fmt.Sprintf(piModels, quote(s.base), quote(piAPI(s.style)), quote(s.model), s.context, s.replyTokens)
	// pi's default reserve is larger than a small window, which would have it compact after every reply.
	// Its idle timeout would cut short a slow server's first prompt; -timeout bounds that.
	options := fmt.Sprintf(`{"httpIdleTimeoutMs": 0, "compaction": {"reserveTokens": %d}}`, min(16384, s.context/4))
	return agent{
		homeFiles: map[string]string{".pi/agent/models.json": models, ".pi/agent/settings.json": options},
		args:      []string{"--provider", "eval", "--model", s.model, "--mode", "json", "-p"},
		env:       []string{keyVariable + "=" + s.key, "PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1"},
		count:     func(line []byte, r *result) { countPi(line, r, s.rounds) },
	}
}

// piExit is as cellExit.
var piExit = regexp.MustCompile(`Command exited with code \d+`)

// countPi also ends the run after maxRounds, since pi has no such flag.
func countPi(line []byte, r *result, maxRounds int) {
	var event struct {
		Type    string
		Message struct {
			StopReason, ErrorMessage string
			Usage                    struct{ Input, Output, CacheRead, CacheWrite int }
		}
		ToolResults []struct {
			IsError bool
			Content json.RawMessage
		}
	}
	if json.Unmarshal(line, &event) != nil || event.Type != "turn_end" {
		return
	}
	if event.Message.StopReason == "error" || event.Message.StopReason == "aborted" {
		r.ending, r.failure = failed, event.Message.ErrorMessage
		return
	}
	r.rounds++
	used := event.Message.Usage
	r.tokens.add(tokens{used.Input, used.Output, used.CacheRead, used.CacheWrite})
	for _, outcome := range event.ToolResults {
		r.calls++
		if outcome.IsError && !piExit.Match(outcome.Content) {
			r.refused++
		}
	}
	if len(event.ToolResults) == 0 {
		r.ending = answered
	} else if r.rounds >= maxRounds {
		r.ending = outOfRounds
	}
}
