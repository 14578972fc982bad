package llmtest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// check rejects what a strict server rejects in any style.
func (s *Server) check(r *Request) error {
	if !slices.ContainsFunc(r.Messages, func(m Message) bool { return m.Role == User }) {
		return errors.New("no user message found")
	}
	for i, m := range r.Messages {
		if m.Text == "" && len(m.Media) == 0 && len(m.Calls) == 0 {
			return fmt.Errorf("message %d (%s) is empty", i, m.Role)
		}
	}
	for i, d := range r.definitions {
		if !wellFormed(d.name, 64) || slices.Contains(r.Tools[:i], d.name) || !isObject(d.schema) {
			return fmt.Errorf("tool %q needs a well-formed name of its own, and a schema", d.name)
		}
	}
	return errors.Join(checkCalls(r), checkResults(r), s.checkSignatures(r))
}

func checkCalls(r *Request) error {
	longest := 64
	if r.Style == Chat {
		longest = 40
	}
	seen := map[string]bool{}
	for _, m := range r.Messages {
		for _, c := range m.Calls {
			switch {
			case !wellFormed(c.ID, longest):
				return fmt.Errorf("ill-formed call id %q", c.ID)
			case seen[c.ID]:
				return fmt.Errorf("duplicate call id %q", c.ID)
			case c.Name == "":
				return fmt.Errorf("call %q has no name", c.ID)
			case !isObject(c.Arguments):
				return fmt.Errorf("call %q has malformed arguments: %.100s", c.ID, c.Arguments)
			}
			seen[c.ID] = true
		}
	}
	return nil
}

// checkResults wants one result for each call, straight after the reply that made it.
func checkResults(r *Request) error {
	var waiting []ToolCall
	for _, m := range r.Messages {
		if m.Role != Tool {
			if len(waiting) > 0 {
				break
			}
			waiting = slices.Clone(m.Calls)
			continue
		}
		i := slices.IndexFunc(waiting, func(c ToolCall) bool { return c.ID == m.CallID })
		if i < 0 {
			return fmt.Errorf("result %q has no call", m.CallID)
		}
		waiting = slices.Delete(waiting, i, i+1)
	}
	if len(waiting) > 0 {
		return fmt.Errorf("call %q has no result", waiting[0].ID)
	}
	return nil
}

func (s *Server) checkSignatures(r *Request) error {
	if r.Style == Chat {
		return nil
	}
	for i, m := range r.Messages {
		for _, block := range m.Reasoning {
			switch {
			case block.Signature == s.sign(r, i, block.Text):
			case r.Style == Responses:
				return fmt.Errorf("message %d: invalid_encrypted_content: the encrypted content could not be verified", i)
			default:
				return fmt.Errorf("message %d: invalid `signature` in `thinking` block: altered, "+
					"or bound to a different conversation", i)
			}
		}
	}
	return nil
}

// sign returns the signature of reasoning in the message at the given index. It
// holds for this server and style only. As with Anthropic's newer models, it is
// also bound there to the system message, the tools and all earlier messages.
func (s *Server) sign(r *Request, index int, text string) string {
	sum := sha256.New()
	fmt.Fprintln(sum, s.URL, r.Style, text)
	if r.Style == Anthropic {
		fmt.Fprintln(sum, r.System, r.definitions)
		for _, m := range r.Messages[:index] {
			fmt.Fprintln(sum, m.Role, m.Text, m.Calls, m.CallID, len(m.Media))
		}
	}
	return base64.StdEncoding.EncodeToString(sum.Sum(nil))
}

func wellFormed(name string, longest int) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= longest && strings.Trim(name, allowed) == ""
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// refuse returns the error that these options give a valid request, or a zero reply.
func (o Options) refuse(r *Request, format wire) Reply {
	if !o.authorized(r.Header) {
		return wrongKey()
	}
	if o.Window > 0 && r.Tokens > o.Window {
		return Fail(http.StatusBadRequest, format.overflow(r.Tokens, o.Window)).WithCode("context_length_exceeded")
	}
	previous := "system"
	for i, m := range r.Messages {
		objection := o.objection(r.Style, previous, m)
		if objection != "" {
			return Fail(http.StatusBadRequest, fmt.Sprintf("messages.%d: %s", i, objection))
		}
		previous = m.Role
	}
	return Reply{}
}

// objection returns the words in which the imitated service would refuse m, or "" if
// it would not.
func (o Options) objection(style Style, previous string, m Message) string {
	isImage := func(media Media) bool { return strings.HasPrefix(media.Type, "image/") }
	switch {
	case o.RejectsImages && slices.ContainsFunc(m.Media, isImage):
		return "image input is not supported by this model"
	case style != Chat:
	case o.NeedsReasoningContent && len(m.Calls) > 0 && m.Reasoning == nil:
		return "The `reasoning_content` in the thinking mode must be passed back to the API."
	case o.RejectsReasoningContent && m.Reasoning != nil:
		return "property 'reasoning_content' is unsupported"
	case o.NeedsAlternation && m.Role == User && previous == Tool:
		return "Unexpected role 'user' after role 'tool'"
	case o.NeedsAlternation && m.Role == previous && m.Role != Tool:
		return "conversation roles must alternate user/assistant/user/assistant/..."
	}
	return ""
}

func (o Options) authorized(header http.Header) bool {
	return o.Key == "" || header.Get("Authorization") == "Bearer "+o.Key || header.Get("X-Api-Key") == o.Key
}

func wrongKey() Reply {
	return Fail(http.StatusUnauthorized, "Incorrect API key provided.").WithCode("invalid_api_key")
}
