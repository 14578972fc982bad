package hook

import (
	"context"
	"fmt"
	"strings"

	"cell/internal/chat"
	"cell/internal/state/config"
)

// Start runs the SessionStart hooks, and returns what they tell the model. source is startup,
// resume, clear, compact or fork.
func (r *Runner) Start(ctx context.Context, source string) ([]*chat.Message, error) {
	all := r.fire(ctx, config.SessionStart, source, input{Source: source})
	r.voice.show(config.SessionStart, all)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reason, halted := all.halt()
	if halted {
		return nil, refusal(config.SessionStart, "stopped the turn", reason)
	}
	return r.voice.context(all), nil
}

// End runs the SessionEnd hooks. reason is clear, resume, prompt_input_exit or other.
func (r *Runner) End(ctx context.Context, reason string) {
	r.voice.show(config.SessionEnd, r.fire(ctx, config.SessionEnd, reason, input{Reason: reason}))
}

// Prompt runs the UserPromptSubmit hooks, and returns what they tell the model. After an error,
// the prompt is not to be sent.
func (r *Runner) Prompt(ctx context.Context, prompt string) ([]*chat.Message, error) {
	all := r.fire(ctx, config.UserPromptSubmit, "", input{Prompt: &prompt})
	if err := refused(ctx, config.UserPromptSubmit, "blocked the message", all); err != nil {
		return nil, err
	}
	return r.voice.context(all), nil
}

// Compact runs the PreCompact hooks. After an error, there is to be no compaction.
func (r *Runner) Compact(ctx context.Context, manual bool) error {
	trigger := "auto"
	if manual {
		trigger = "manual"
	}
	all := r.fire(ctx, config.PreCompact, trigger, input{Trigger: trigger, Instructions: new("")})
	return refused(ctx, config.PreCompact, "blocked the compaction", all)
}

// refused returns why something is not to go ahead, in words for the person.
func refused(ctx context.Context, event config.HookEvent, did string, all answers) error {
	reasons := all.objections()
	reason, halted := all.halt()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case halted:
		return refusal(event, did, reason)
	case len(reasons) > 0:
		return refusal(event, did, strings.Join(reasons, "; "))
	}
	return nil
}

func refusal(event config.HookEvent, did, reason string) error {
	return fmt.Errorf("a %s hook %s%s", event, did, strings.TrimSuffix(": "+shown(reason, 1000), ": "))
}

// Stop runs the Stop hooks on an answer, or the SubagentStop hooks on that of a child of some
// kind. again says that they have already objected in this turn. It returns their objection
// for the model, or nil if the turn may end.
func (r *Runner) Stop(ctx context.Context, event config.HookEvent, kind, answer string, again bool) *chat.Message {
	all := r.runRecorded(ctx, r.tasks(event, kind, input{StopHookActive: &again, LastMessage: &answer}))
	reasons := all.objections()
	if r.voice.halted(event, all) != nil || len(reasons) == 0 || ctx.Err() != nil {
		return nil
	}
	r.voice.tell(event, "objects", strings.Join(reasons, " "))
	return r.voice.note("A hook of the user's does not let you stop yet. Deal with this, then answer again:", reasons)
}

// Notice is what a Notification is about.
type Notice string

// The notices, under Claude Code's names.
const (
	QuestionOpen Notice = "permission_prompt"
	TurnEnded    Notice = "idle_prompt"
)

// Notification returns a function that runs the Notification hooks, or nil if none is to run.
func (r *Runner) Notification(about Notice, message string) func(context.Context) {
	in := input{NotificationType: string(about), Title: "cell", Message: shown(message, 200)}
	tasks := r.tasks(config.Notification, string(about), in)
	if len(tasks) == 0 {
		return nil
	}
	return func(ctx context.Context) { r.run(ctx, tasks) }
}
