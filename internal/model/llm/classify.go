package llm

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"cell/internal/sys/text"
)

const maxErrorBody = 64 << 10

// The hints for an account's limits.
const (
	creditHint    = "the account's credit or quota is spent: add to it, or choose another provider"
	perMinuteHint = "the request exceeds the account's tokens per minute: raise that limit, or run /compact"
)

// ErrorFrom reads and classifies a response that is not 200. The result is an
// [*Error]. The caller closes the body.
func ErrorFrom(resp *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status is enough to go on
	e := classify(resp.StatusCode, string(body))
	e.RetryAfter = cmp.Or(retryAfter(resp.Header), e.RetryAfter)
	retry := resp.Header.Get("X-Should-Retry")
	switch {
	case retry == "true" && e.Fault == Permanent:
		e.Fault = Passing
	case retry == "false" && (e.Fault == Passing || e.Fault == Throttled):
		e.Fault, e.unavailable = Permanent, true
	}
	return e
}

// StreamError classifies an error that arrived as an event of a 200 response.
func StreamError(data string) error { return classify(0, data) }

func classify(status int, body string) *Error {
	message, code := decodeError(body)
	e := &Error{Status: status, Message: message, code: code, body: strings.ToLower(message + "\n" + body)}
	if status != 0 {
		e.Message = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", status, cmp.Or(message, http.StatusText(status))), ": ")
	} else if code >= 400 && code < 600 {
		status = code
	}
	e.Message = cmp.Or(e.Message, "the server reported an error with no message")
	e.Fault, e.Hint = e.byWords(status)
	if e.Fault == Permanent && e.Hint == "" {
		e.Fault, e.Hint = e.byStatus(status)
	}
	e.RetryAfter = e.namedWait()
	e.unavailable = e.Hint == creditHint || e.Hint == perMinuteHint
	if e.Fault == Overflow {
		e.Window = e.number(`"n_ctx": ?(\d+)`, `context (?:length|size|window) (?:is|of only|of) (\d+)`,
			`context (?:length|size) \((\d+)`,
			`> (\d+) maximum`, `\+ \d+ > (\d+)`, `length should be \[\d+, ?(\d+)`, `token limit: (\d+)`,
			`model with (\d+)`, `tokens allowed \((\d+)`, `input length of (\d+)`,
			`maximum prompt length is (\d+)`, `exceeds the limit of (\d+)`)
	}
	return e
}

// decodeError finds the message, and any numeric code, in the many shapes of an error.
func decodeError(body string) (message string, code int) {
	root := gjson.Parse(body)
	if root.IsArray() {
		root = root.Get("0")
	}
	message = body
	if root.IsObject() {
		for _, path := range []string{"error.message", "message", "detail", "error"} {
			if found := root.Get(path).String(); found != "" {
				message = found
				break
			}
		}
		upstream := root.Get("error.metadata.raw").String()
		if upstream != "" {
			message += ": " + upstream
		}
		code = int(root.Get("error.code").Int())
	}
	return text.Excerpt(message, 1000), code
}

// byWords classifies, by the wording of the body, the failures whose HTTP status is
// misleading, and returns a hint. The order of the cases matters, because an account's
// limits are worded much like an overflow.
func (e *Error) byWords(status int) (Fault, string) {
	switch {
	case status == http.StatusUnauthorized:
	case e.Mentions("#token-limit", "too many tokens, please wait"):
		return Throttled, ""
	case status == http.StatusPaymentRequired, e.outOfCredit():
		return Permanent, creditHint
	case e.Mentions("tokens per min"):
		limit := e.number(`limit:? (\d+)`)
		if limit > 0 && e.number(`requested:? (\d+)`) > limit {
			return Permanent, perMinuteHint
		}
		return Throttled, ""
	case e.Mentions("loading model", "model is loading"):
		return Loading, ""
	case e.overflows():
		return Overflow, "run /compact, or choose a model with a larger window"
	case e.Mentions("function tools with reasoning_effort"):
		return Permanent, "set this provider's api_style to openai-responses"
	case status == http.StatusTooManyRequests, status > http.StatusInternalServerError:
	case e.blamesReasoning():
		return BadReasoning, ""
	case e.Mentions("failed to parse tool call arguments", "jinja exception"):
		return Permanent, "the server's chat template rejects this conversation: try another model, or /clear"
	case e.Mentions("string too long"):
		return Permanent, "one message is longer than the service takes: run /undo or /compact"
	}
	return Permanent, ""
}

func (e *Error) outOfCredit() bool {
	return e.code == 1113 || e.Mentions(
		"insufficient_quota", "credit_balance_exhausted", "credit balance is too low", "spend_limit_exceeded",
		"spend_limit_reached", "organization_usage_limit_exceeded", "insufficient balance", `"1113"`,
	)
}

// blamesReasoning reports whether the server rejected reasoning that was sent back to it.
func (e *Error) blamesReasoning() bool {
	badSignature := e.Mentions("invalid `signature`", "invalid signature", "invalid `data`", "cannot be modified")
	return badSignature && e.Mentions("thinking") || e.Mentions(
		"bound to a different conversation", "invalid_encrypted_content", "encrypted content",
		"items are not persisted", "required following item", "required 'reasoning' item",
		"corrupted thought signature", "thought signature is not valid",
	)
}

func (e *Error) overflows() bool {
	if e.code == 1261 || e.Mentions("input token count") && e.Mentions("exceeds the maximum") {
		return true
	}
	// Copilot's wording, which without the tokens could be about a file's size or a rate.
	if e.Mentions("exceeds the limit of") && e.Mentions("prompt token", "prompt_token") {
		return true
	}
	return e.Mentions(
		"prompt is too long", "context_length_exceeded", "exceeds the context window", "maximum context length",
		"maximum allowed input length", "exceed_context_size_error", "exceeds the available context size",
		"longer than the context length", "prompt too long", "greater than the context length",
		"context size has been exceeded", "cannot truncate prompt", "context length of only",
		"range of input length should be", "prompt exceeds max length", `"1261"`, "exceeded model token limit",
		"too large for model with", "reduce the length of the messages", "exceed context limit",
		"maximum prompt length is", "input is too long", "context window exceeds limit", "context window exceeded",
		"longer than the model's context length", "model_context_window_exceeded",
	)
}

// byStatus classifies a failure by its HTTP status, and returns a hint. The status is
// zero for an error that arrived within a stream.
func (e *Error) byStatus(status int) (Fault, string) {
	switch {
	case status == http.StatusUnauthorized, e.Mentions("api key not valid", "authentication_error"):
		return Permanent, "check the provider's API key"
	case status == http.StatusForbidden:
		return Permanent, "check that the API key may use this model"
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return Permanent, "check the model's name, and the provider's base URL and API style"
	case status == http.StatusRequestEntityTooLarge:
		return Permanent, "the request has too many bytes: run /compact"
	case status == http.StatusTooManyRequests, status == 0 && e.Mentions("rate_limit"):
		return Throttled, ""
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= http.StatusInternalServerError,
		status == 0 && e.Mentions("overloaded", "api_error", "server_error", "timeout", "timed out"):
		return Passing, ""
	case status/100 == 3:
		return Permanent, "the server redirects elsewhere: check the provider's base URL"
	}
	return Permanent, ""
}

// blamesMedia reports whether e, in answer to a request with attachments, is about them.
func (e *Error) blamesMedia() bool {
	// llama.cpp answers 500 to an image that its model cannot take.
	if e.Fault != Permanent && e.Status != http.StatusInternalServerError || e.Mentions("tokens per min") {
		return false
	}
	about := regexp.MustCompile(`image|\bvision|multi-?modal|pdf|audio|media.type|document|` +
		`input_file|file_data|\bfile\b|content\[\]\.type|content must be a string`)
	return e.Status == http.StatusRequestEntityTooLarge ||
		!slices.Contains([]int{401, 402, 403, 429}, e.Status) &&
			about.MatchString(strings.ReplaceAll(e.body, "documentation", ""))
}

// number returns the figure that the first matching pattern captures, or zero.
func (e *Error) number(patterns ...string) int {
	for _, p := range patterns {
		m := regexp.MustCompile(p).FindStringSubmatch(e.body)
		if m != nil {
			n, _ := strconv.ParseInt(m[1], 10, 32)
			return int(n)
		}
	}
	return 0
}

// namedWait returns the wait that the body asks for, or zero if it names none. Services
// write "try again in 1m2.5s", "retry after 20 seconds" or "retryDelay": "41s".
func (e *Error) namedWait() time.Duration {
	const amount = `\d+(?:\.\d+)? ?(?:milliseconds?|seconds?|secs?|minutes?|mins?|hours?|ms|s|m|h)`
	named := regexp.MustCompile(`(?:(?:try again|retry) (?:in|after) |retrydelay[\\": ]+)((?:` + amount + `)+)\b`)
	m := named.FindStringSubmatch(e.body)
	if m == nil {
		return 0
	}
	units := strings.NewReplacer(" ", "", "milliseconds", "ms", "millisecond", "ms", "seconds", "s", "second", "s",
		"secs", "s", "sec", "s", "minutes", "m", "minute", "m", "mins", "m", "min", "m", "hours", "h", "hour", "h")
	wait, _ := time.ParseDuration(units.Replace(m[1])) // a figure out of range names no wait
	return wait
}

// retryAfter returns the wait that the headers ask for, or zero if they name none.
func retryAfter(h http.Header) time.Duration {
	wait, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms")
	if err != nil {
		wait, err = time.ParseDuration(h.Get("Retry-After") + "s")
	}
	if err != nil {
		at, err := http.ParseTime(h.Get("Retry-After"))
		if err != nil {
			return 0
		}
		wait = time.Until(at)
	}
	return max(wait, time.Millisecond)
}
