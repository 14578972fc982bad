package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/tool"
)

const longestTimeout = math.MaxInt32 // exec lowers it

type execArguments struct {
	Cmd     string `json:"cmd"`
	Timeout int    `json:"timeout"`
}

// Shell runs the person's own command, so with no gate, jail or undo record, and
// adds it and its output to the conversation. A command that fails or is stopped
// is not an error: its events and the note say so.
func (a *App) Shell(ctx context.Context, line string) error {
	if line = strings.TrimSpace(line); line == "" {
		return errors.New("there is no command to run; write one as in !ls")
	}
	l, arguments := a.current(), execArguments{Cmd: line, Timeout: longestTimeout}
	plan, err := l.kit.plan("exec", arguments)
	if err != nil {
		return err
	}
	plan.Command.Where = tool.Unconfined

	start, from := time.Now(), chat.Source{Session: l.ID, Call: "user_" + rand.Text()}
	emit := func(what chat.Happening) { a.options.Sink(chat.Event{Source: from, What: what}) }
	raw, _ := json.Marshal(arguments) // a string and a number
	emit(chat.CallStarted{Call: chat.NewCall(from.Call, "!", string(raw)), Subject: line})
	out, err := plan.Run(ctx, tool.Runtime{
		Source: from, Limit: tool.MaxResult,
		Progress: func(text string) { emit(chat.CallProgress{Text: text}) },
	})
	if err != nil {
		out = tool.Result{Text: err.Error(), IsError: true}
	}
	body := out.Filtered()
	result := &chat.Message{
		Role: chat.Tool, CallID: from.Call, Name: "!", Content: tool.Wrap("exec", line, body),
		IsError: out.IsError, Millis: time.Since(start).Milliseconds(),
	}
	emit(chat.CallEnded{Result: result, Body: body})

	// The note speaks for cell, so neither the command nor its output may close it.
	return a.Add(ctx, chat.Note(tool.EscapeTag("cell-note", "The user ran this command:\n"+line+"\n"+result.Content)))
}
