package llm

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// leastOutput is the lowest output limit worth asking for.
const leastOutput = 1024

// makeRoom handles an overflow from a server that counts the output limit against the
// window. It lowers the limit, unless too little would be left for a reply, and
// reports whether it did.
func makeRoom(req *Request, e *Error) bool {
	if req.MaxOutput == 0 || req.MaxOutput == e.Window || !e.names(strconv.Itoa(req.MaxOutput)) {
		return false
	}
	counted := e.number(`(\d+) in the messages`, `(\d+) input tokens`, `(\d+) of text input`, `limit: (\d+) \+`)
	prompt := cmp.Or(counted, req.Tokens)
	room := req.MaxOutput / 2 // some servers give only a lower bound for the prompt
	if e.Window > 0 {
		room = min(room, e.Window-prompt)
	}
	if room < leastOutput {
		return false
	}
	req.MaxOutput = room
	return true
}

// outputCeiling returns a lower output limit if e says that the one sent is too high, else zero.
func outputCeiling(sent int, e *Error) (limit int) {
	if !e.Mentions("max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens") ||
		!e.Mentions("too large", "too high", "range", "maximum", "at most", "less than", "exceed") {
		return 0
	}
	for _, figure := range regexp.MustCompile(`\d+`).FindAllString(e.Message, -1) {
		n, _ := strconv.Atoi(figure)
		if n >= leastOutput && n < sent {
			limit = max(limit, n)
		}
	}
	if limit == 0 && sent >= 2*leastOutput {
		return sent / 2
	}
	return limit
}

// names reports whether the server said the word, and not as part of a longer one.
func (e *Error) names(word string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.ToLower(word)) + `\b`).MatchString(e.body)
}
