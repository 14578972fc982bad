package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"cell/internal/chat"
	"cell/internal/state/session"
	"cell/internal/tool"
)

// importJobs reads cell.cpp's file, in which any value may be of a looser type.
func importJobs(data []byte) (map[string]*Job, error) {
	var loose any
	if err := json.Unmarshal(data, &loose); err != nil {
		return nil, err
	}
	data, _ = json.Marshal(tighten("", loose)) // it came from JSON
	var stored struct {
		Jobs map[string]*struct {
			Job
			// AwaitingFinal is a wait at the pause after the last stage.
			AwaitingFinal bool `json:"awaiting_final"`
		}
	}
	err := json.Unmarshal(data, &stored)
	jobs := map[string]*Job{}
	for id, j := range stored.Jobs {
		if j == nil {
			continue
		}
		jobs[id] = &j.Job
		if j.AwaitingFinal {
			j.NextStage = len(j.Stages())
		}
	}
	return jobs, err
}

// tighten gives every scalar the type of its key. Junk becomes null.
func tighten(key string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = tighten(key, inner)
		}
		return value
	case []any:
		for i, inner := range value {
			value[i] = tighten("", inner)
		}
		return value
	case nil:
		return nil
	}
	switch key {
	case "created_at", "started_at", "completed_at", "next_stage", "stage", "rounds", "tool_calls", "reviews_approved",
		"reviews_denied":
		return as[int](value)
	case "gate", "stopped", "awaiting_final", "reused", "reuse_context":
		return as[bool](value)
	case "editable":
		return []any{as[string](value)}
	case "think":
		if level, err := chat.ParseThink(fmt.Sprint(value)); err == nil {
			return level.String()
		}
		return nil
	}
	return as[string](value)
}

func as[T string | int | bool](value any) any {
	var arg tool.Arg[T]
	data, _ := json.Marshal(value)
	if json.Unmarshal(data, &arg) != nil || !arg.Set {
		return nil
	}
	return arg.Value
}

// Messages returns a child's conversation, from its transcript or cell.cpp's.
func (s *Store) Messages(id, child string) ([]*chat.Message, error) {
	path := s.Transcript(id, child)
	messages, err := session.Read(path)
	if !errors.Is(err, os.ErrNotExist) {
		return messages, err
	}
	path = strings.TrimSuffix(path, ".jsonl") + ".json"
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var stored struct{ Messages []json.RawMessage }
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	messages, _ = session.Import(stored.Messages) // what can be read is enough for a report
	return messages, nil
}
