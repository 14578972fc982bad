package llm_test

import (
	"errors"
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

func TestFaults(t *testing.T) {
	t.Parallel()
	type row struct {
		status int
		body   string
		fault  llm.Fault
		window int
		says   string
	}
	rows := []row{
		{400, `{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`, llm.Overflow, 200000, ""},
		{400, `{"error":{"message":"x","type":"exceed_context_size_error","n_ctx":4096}}`, llm.Overflow, 4096, ""},
		{400, `{"error":{"message":"x","metadata":{"raw":"maximum context length is 8192"}}}`, llm.Overflow, 8192, "8192"},
		{
			400, `[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)"}}]`,
			llm.Overflow, 8, "400: The input",
		},
		{400, `{"message":"too large for model with 32768 maximum context length"}`, llm.Overflow, 32768, ""},
		{200, `{"error":"Context size has been exceeded"}`, llm.Overflow, 0, ""},
		{400, `{"error":{"code":1261,"message":"x"}}`, llm.Overflow, 0, ""},
		{429, `{"error":{"code":1113,"message":"x"}}`, llm.Permanent, 0, "credit"},
		{422, `{"message":{"detail":[{"type":"extra_forbidden","loc":["body","top_k"]}]}}`, llm.Permanent, 0, "top_k"},
		{400, `Invalid max_tokens value, the valid range of max_tokens is [1, 8192]`, llm.Permanent, 0, "valid range"},
		{200, `<html>`, llm.Permanent, 0, "base URL"},
		{200, ``, llm.Passing, 0, ""},
		{
			413, `Request too large on tokens per min: Limit 6000, Requested 9000, reduce the length of the messages`,
			llm.Permanent, 0, "per minute",
		},
		{429, `tokens per min: Limit 6000, Requested 900`, llm.Throttled, 0, ""},
		{400, `Too many tokens, please wait`, llm.Throttled, 0, ""},
		{429, `{"error":{"code":"insufficient_quota","message":"see #token-limit"}}`, llm.Throttled, 0, ""},
		{400, `string too long`, llm.Permanent, 0, "/undo"},
		{400, `prompt token count of 130000 exceeds the limit of 128000`, llm.Overflow, 128000, ""},
		{400, `maximum prompt length is 131072 but the request contains 140000`, llm.Overflow, 131072, ""},
		{400, `the number of tools exceeds the limit of 128`, llm.Permanent, 0, ""},
		{429, `your rate exceeds the limit of 60`, llm.Throttled, 0, ""},
		{429, `Request too large on tokens per min (TPM): Limit 30000, Requested 45000`, llm.Permanent, 0, "per minute"},
		{200, events(`{"error":{"type":"overloaded_error"}}`), llm.Passing, 0, ""},
		{200, events(`{"error":{"type":"api_error"}}`), llm.Passing, 0, ""},
		{200, events(`{"error":{"type":"server_error"}}`), llm.Passing, 0, ""},
		{200, events(`{"error":{"code":"server_is_overloaded"}}`), llm.Passing, 0, ""},
		{200, events(`{"error":{"code":"rate_limit_exceeded"}}`), llm.Throttled, 0, ""},
		{200, events(deltas("error")), llm.Passing, 0, ""},
		{200, events(`{"choices":[{"finish_reason":"stop","native_finish_reason":"network_error"}]}`), llm.Passing, 0, ""},
		{402, ``, llm.Permanent, 0, "credit"},
		{401, `no`, llm.Permanent, 0, "API key"},
		{404, ``, llm.Permanent, 0, "Not Found"},
		{408, ``, llm.Passing, 0, ""},
		{409, ``, llm.Passing, 0, ""},
		{529, ``, llm.Passing, 0, ""},
		{503, `Loading model`, llm.Loading, 0, ""},
		{500, `Failed to parse tool call arguments as JSON`, llm.Permanent, 0, ""},
		{400, `Function tools with reasoning_effort are not supported`, llm.Permanent, 0, "openai-responses"},
		{400, `bound to a different conversation`, llm.BadReasoning, 0, ""},
		{400, `invalid_encrypted_content`, llm.BadReasoning, 0, ""},
		{404, `Items are not persisted`, llm.BadReasoning, 0, ""},
		{400, `image_dimensions_too_large`, llm.BadMedia, 0, ""},
		{500, `image input is not supported`, llm.BadMedia, 0, ""},
		{413, `request_too_large`, llm.BadMedia, 0, ""},
	}
	for _, said := range []string{
		"context_length_exceeded", "exceeds the context window", "maximum allowed input length",
		"exceeds the available context size",
		"longer than the context length", "Prompt too long", "greater than the context length",
		"Cannot truncate prompt", "context length of only",
		"Range of input length should be", "Prompt exceeds max length", `{"code":"1261"}`,
		"exceeded model token limit", "reduce the length of the messages",
		"This model's maximum prompt length is x", "Input is too long for requested model.",
		"invalid params, context window exceeds limit", "is longer than the model's context length",
		"litellm: Context window exceeded",
	} {
		rows = append(rows, row{400, said, llm.Overflow, 0, ""})
	}
	for _, said := range []string{
		"insufficient_quota", "credit_balance_exhausted", "project_spend_limit_exceeded", "organization_usage_limit_exceeded",
		"enforced_spend_limit_reached", "contract_spend_limit_reached", `{"code":"1113"}`, "Insufficient balance",
	} {
		rows = append(rows, row{429, said, llm.Permanent, 0, "credit"})
	}
	req := llm.Request{Messages: append(opening(), user("", chat.Media{Type: "image/png", Data: []byte("x")}))}
	for _, r := range rows {
		_, err := styles[llm.OpenAIChat](endpoint("", serving(r.status, r.body))).Stream(t.Context(), req, ignore)
		e, _ := errors.AsType[*llm.Error](err)
		if e == nil || e.Fault != r.fault || e.Window != r.window || !strings.Contains(e.Error(), r.says) {
			t.Errorf("%+v: got %#v", r, e)
		}
	}
}
