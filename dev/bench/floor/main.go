// Floor is the least that a Go program can do for the benchmark's script: post
// the history, read the file that the reply names, append it, and post again.
// It has no gates and stores nothing.
//
//	floor URL PROMPT
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: floor URL PROMPT")
	}
	if err := converse(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func converse(url, prompt string) error {
	history := fmt.Appendf(nil, `{"tools":[{"name":"read"}],"messages":[{"role":"user","content":%q}`, prompt)
	for {
		reply, err := post(url, append(history, "]}"...))
		if err != nil {
			return err
		}
		_, rest, called := bytes.Cut(reply, []byte(`\"path\":\"`))
		if !called {
			_, err := os.Stdout.Write(reply)
			return err
		}
		path, _, _ := bytes.Cut(rest, []byte(`\"`))
		text, err := os.ReadFile(string(path))
		if err != nil {
			return err
		}
		content, _ := json.Marshal(string(text)) // a string always encodes
		history = fmt.Appendf(history, `,{"role":"tool","content":%s}`, content)
	}
}

func post(url string, body []byte) ([]byte, error) {
	response, err := http.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
