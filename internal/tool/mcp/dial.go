package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/state/config"
	"cell/internal/sys/proc"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var errTooLarge = errors.New("it sent a message of over 32 MiB; ask it for less")

type dialer struct {
	Options
	host *proc.Host
}

// link is the way to one run of a server.
type link struct {
	transport sdk.Transport
	// agreed, if set, is told the version of the protocol that the handshake settled on.
	agreed func(version string)
	// stop ends the run, and says how a program ended and what it printed last.
	stop func() (lastWords string)
	hide *strings.Replacer // takes secrets out of an error
}

// noteVersion is a middleware that calls agreed before the handshake's next message is sent.
func (l *link) noteVersion(send sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := send(ctx, method, request)
		if hello, ok := result.(*sdk.InitializeResult); ok && err == nil && l.agreed != nil {
			l.agreed(hello.ProtocolVersion)
		}
		return result, err
	}
}

// explain words an error for the model, without the secrets of the config.
func (l *link) explain(err error, lastWords string) error {
	message := err.Error()
	// The SDK exports none of these errors.
	has := func(s string) bool { return strings.Contains(message, s) }
	switch {
	case lastWords == "\n"+errTooLarge.Error():
		message, lastWords = errTooLarge.Error(), ""
	case has("exceeded the configured"):
		message = errTooLarge.Error()
	case has("invalid character"), has("invalid trailing data"):
		message = "it sent something that is not JSON-RPC (" + message + ")"
	}
	return hidden{err, l.hide.Replace(message + lastWords)}
}

// hidden is an error under other words.
type hidden struct {
	cause error
	text  string
}

func (h hidden) Error() string { return h.text }
func (h hidden) Unwrap() error { return h.cause }

func (d dialer) dial(ctx context.Context, s config.MCPServer) (l *link, err error) {
	s, hide, err := d.expand(s)
	switch {
	case err != nil:
		return nil, err
	case s.Type == "sse":
		return nil, errors.New(`the old "sse" transport is not supported; ` +
			`give the server's streamable HTTP url, with the type "http"`)
	case s.Command != "":
		l, err = d.startProgram(ctx, s)
	case s.URL != "":
		l, err = d.dialHTTP(s)
	default:
		return nil, errors.New(`its settings have neither "command" nor "url"`)
	}
	if err != nil {
		return nil, errors.New(hide.Replace(err.Error()))
	}
	l.hide = hide
	return l, nil
}

// expand fills in the variables of a server's settings. hide takes their values out of an error.
func (d dialer) expand(s config.MCPServer) (_ config.MCPServer, hide *strings.Replacer, err error) {
	e := expander{environ: d.Environ}
	shown := target(s)
	s = e.server(s)
	if e.missing != "" {
		return s, nil, fmt.Errorf("its settings need the environment variable %s, which is not set", e.missing)
	}
	if s.Command == "" && s.URL != "" {
		e.hidden = append([]string{s.URL, shown}, e.hidden...)
	}
	return s, strings.NewReplacer(e.hidden...), nil
}

// target is the program or the host. Any other part may hold a secret.
func target(s config.MCPServer) string {
	if program := strings.Fields(s.Command); len(program) > 0 {
		return filepath.Base(program[0])
	}
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return "-"
}

// expander fills in ${VAR} and ${VAR:-default}. A bare $VAR stays as it is.
type expander struct {
	environ []string
	missing string   // a variable with neither value nor default
	hidden  []string // pairs of a value and what stood for it
}

func (e *expander) server(s config.MCPServer) config.MCPServer {
	s.Command, s.URL = e.expand(s.Command), e.expand(s.URL)
	s.OAuth.ClientID, s.OAuth.ClientSecret = e.expand(s.OAuth.ClientID), e.expand(s.OAuth.ClientSecret)
	s.OAuth.ClientMetadataURL, s.OAuth.Scopes = e.expand(s.OAuth.ClientMetadataURL), e.expand(s.OAuth.Scopes)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = e.expand(arg)
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for name, value := range table {
			table[name] = e.expand(value)
		}
	}
	return s
}

func (e *expander) expand(s string) string {
	const shortestSecret = 8
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(s, "${")
		inside, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + s
		}
		name, fallback, optional := strings.Cut(inside, ":-")
		value := proc.Getenv(e.environ, name)
		if value == "" && !optional && !slices.Contains(e.environ, name+"=") {
			e.missing = name
		}
		if len(value) >= shortestSecret {
			e.hidden = append(e.hidden, value, "${"+name+"}")
		}
		out.WriteString(before + cmp.Or(value, fallback))
		s = after
	}
}
