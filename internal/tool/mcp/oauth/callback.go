package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"cell/internal/sys/crash"
	"cell/internal/sys/text"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// callback is the loopback address to which the browser comes back.
type callback struct {
	listener net.Listener
	url      string
}

// listen takes the port, or any free one if it is 0.
func listen(port int) (*callback, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the browser's answer: %w", err)
	}
	host := listener.Addr().String()
	if port != 0 { // clients registered for Claude Code's callbackPort have this form
		host = fmt.Sprint("localhost:", port)
	}
	return &callback{listener, "http://" + host + "/callback"}, nil
}

// wait returns the browser's answer. Any program or page can call a loopback
// port, so a request without this sign-in's state is turned away.
func (c *callback) wait(ctx context.Context, state string) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: requestLimit}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if answer.Get("state") != state {
			http.Error(w, "This is not the sign-in that cell is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this page and go back to cell.")
		select {
		case answers <- answer:
		default: // the page was loaded twice
		}
	})
	go func() {
		defer crash.Guard(ctx)
		_ = server.Serve(c.listener) // until it is closed
	}()
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond) // for the page to reach the browser
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}()

	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if answer.Get("code") == "" {
			why := strings.TrimSpace(answer.Get("error") + " " + answer.Get("error_description"))
			return nil, fmt.Errorf("the sign-in was refused: %q", text.Excerpt(why, 300))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
	}
}
