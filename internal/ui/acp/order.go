package acp

import (
	"io"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// sessionWatcher reports each response that gives the client a new session's id, once it
// is written. Until then the client could not place an update for that session, and the
// SDK, which writes a response after its handler has returned, has no hook for this.
type sessionWatcher struct {
	out io.Writer
	// named is called with the SDK's write lock held, so it must not send.
	named func(sdk.SessionId)
}

// Write takes one whole message, as the SDK gives them.
func (w sessionWatcher) Write(message []byte) (int, error) {
	n, err := w.out.Write(message)
	id := gjson.GetBytes(message, "result.sessionId").Str
	if err == nil && id != "" {
		w.named(sdk.SessionId(id))
	}
	return n, err
}
