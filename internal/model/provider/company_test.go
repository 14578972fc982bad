//go:build unix

package provider

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func newKeyCommand(t *testing.T, line string, timeout time.Duration) *keyCommand {
	home := t.TempDir()
	place := Place{Root: filepath.Join(home, ".cell"), Home: home, Environ: []string{"PATH=" + os.Getenv("PATH")}}
	must(t, os.Mkdir(place.Root, 0o700))
	return &keyCommand{line: line, place: place, timeout: timeout, running: make(chan struct{}, 1)}
}

func TestAgentsShareOneRunOfAKeyCommand(t *testing.T) {
	t.Parallel()
	c := newKeyCommand(t, "echo >> runs; grep -c '' runs", time.Minute)
	for _, want := range []string{"1", "2"} {
		refused := c.last.Load()
		var agents sync.WaitGroup
		for range 16 {
			agents.Go(func() {
				if got, err := c.get(t.Context(), refused); err != nil || got.key != want {
					t.Errorf("got %v, %v; want %s", got, err, want)
				}
			})
		}
		agents.Wait()
	}
}

func TestAKeyCommandThatHangsIsEnded(t *testing.T) {
	t.Parallel()
	_, err := newKeyCommand(t, "sleep 600", time.Millisecond).get(t.Context(), nil)
	wantError(t, err, "did not finish")
}

func TestCloudsAreKnownByTheirAddresses(t *testing.T) {
	t.Parallel()
	const location = "https://aiplatform.googleapis.com/v1/projects/p/locations/global"
	for base, want := range map[string]string{
		"r.openai.azure.com":               "azure openai-responses https://r.openai.azure.com/openai/v1",
		"bedrock-mantle.us-east-1.api.aws": "bedrock anthropic https://bedrock-mantle.us-east-1.api.aws/anthropic",
		location:                           "vertex anthropic " + location,
		"r.openai.azure.com.example":       "openai openai-chat https://r.openai.azure.com.example",
	} {
		p := newProvider(t, "", base, "")
		if got := p.Name + " " + p.APIStyle + " " + p.Base; got != want {
			t.Errorf("%s gave %s, want %s", base, got, want)
		}
	}
	wantError(t, needsBase("bedrock"), "--base https://bedrock-mantle.REGION.api.aws")
}
