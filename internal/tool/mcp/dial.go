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
	// stop ends the run, and says how a program ended and what it printed last.
	stop func() (lastWords string)
	hide *strings.Replacer // takes secrets out of an error
}

func (d dialer) dial(ctx context.Context, s config.MCPServer) (l *link, err error) {
	e := expander{environ: d.Environ}
	shown := target(s)
	s = e.server(s)
	switch {
	case e.missing != "":
		return nil, fmt.Errorf("its settings need the environment variable %s, which is not set", e.missing)
	case s.Type == "sse":
		return nil, errors.New(`the old "sse" transport is not supported; ` +
			`give the server's streamable HTTP url, with the type "http"`)
	case s.Command != "":
		l, err = d.startProgram(ctx, s)
	case s.URL != "":
		e.hidden = append([]string{s.URL, shown}, e.hidden...)
		l, err = dialHTTP(s)
	default:
		return nil, errors.New(`its settings have neither "command" nor "url"`)
	}
	hide := strings.NewReplacer(e.hidden...)
	if err != nil {
		return nil, errors.New(hide.Replace(err.Error()))
	}
	l.hide = hide
	return l, nil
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
