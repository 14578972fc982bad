package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/state/config"
	"cell/internal/sys/text"
	"cell/internal/tool"
)

// Before runs the PreToolUse hooks of a call. It is a [call.Adviser].
func (r *Runner) Before(ctx context.Context, c *call.Call) (arguments []byte, _ effect.Advice, err error) {
	tasks := r.callTasks(config.PreToolUse, c, nil)
	if len(tasks) == 0 {
		return nil, effect.Advice{}, nil
	}
	all := r.run(ctx, tasks)
	r.voice.put(r.voice.note("A hook of the user's adds, about your call of "+c.Name+":", all.contexts()))
	err = cmp.Or(ctx.Err(), r.voice.halted(config.PreToolUse, all))
	reasons := all.objections()
	if err == nil && len(reasons) > 0 {
		err = errors.New("refused by a hook of the user's: " + r.voice.fit(reasons))
	}
	if err != nil {
		return nil, effect.Advice{}, err
	}

	changes := func(a answer) bool { return given(a.Specific.Input) && !sameJSON(a.Specific.Input, a.view.Input) }
	first := slices.IndexFunc(all, changes)
	if first < 0 {
		return nil, all.advice(), nil
	}
	changer := all[first]
	arguments, err = changer.view.Arguments(changer.Specific.Input)
	if err != nil {
		return nil, effect.Advice{}, fmt.Errorf("not run: a hook changed its input, but %w", err)
	}
	for _, a := range all {
		if changes(a) && !sameJSON(a.Specific.Input, changer.Specific.Input) {
			r.voice.warn(a.hook, "changed a call's input, but an earlier hook's change was used")
		}
	}
	changed := text.Middle(strings.TrimSpace(string(arguments)), 2000)
	r.host.Tell(chat.Info{Text: "a PreToolUse hook changed the call to " + shown(changed, 400)})
	lead := "A hook of the user's changed the arguments of your call of " + c.Name + " to:"
	r.voice.put(r.voice.note(lead, []string{changed}))
	advice := all.advice()
	advice.Allow = changer.Specific.Permission == allow // the others allowed what is no longer the call
	return arguments, advice, nil
}

func (all answers) advice() (advice effect.Advice) {
	for _, a := range all {
		advice.Allow = advice.Allow || a.Specific.Permission == allow
		switch {
		case a.distrusted:
			const why = "a hook that guards it has changed since it was trusted; see /trust"
			return effect.Advice{Ask: why, PersonOnly: true}
		case a.Specific.Permission == ask && advice.Ask == "":
			advice.Ask = strings.TrimSuffix("a hook asks: "+shown(a.Specific.PermissionReason, 400), ": ")
		}
	}
	return advice
}

// After is the wrapper that runs the PostToolUse hooks of a call that succeeded.
func (r *Runner) After(ctx context.Context, c *call.Call, next call.Next) (tool.Result, error) {
	result, err := next()
	if err != nil || result.IsError {
		return result, err
	}
	tasks := r.callTasks(config.PostToolUse, c, &result)
	if len(tasks) == 0 {
		return result, nil
	}
	var all answers
	if c.Plan.Effects.Mutates() {
		all = r.runRecorded(ctx, tasks)
	} else {
		all = r.run(ctx, tasks) // a read is not worth a look at the whole workspace
	}

	for _, a := range all {
		output, replaces := a.output()
		if replaces {
			result.Text, result.Display, result.Media, result.Untrusted = output, "", nil, true
		}
	}
	for _, change := range result.Changes {
		news := r.host.Follow(change)
		if news != "" {
			result.Text += "\n" + news
		}
	}
	reasons := all.objections()
	if len(reasons) > 0 {
		r.voice.tell(config.PostToolUse, "reports", strings.Join(reasons, " "))
	}
	r.voice.put(r.voice.note("Your call of "+c.Name+" was carried out. A hook of the user's then reported:",
		append(reasons, all.contexts()...)))
	result.Denial = cmp.Or(r.voice.halted(config.PostToolUse, all), result.Denial)
	return result, nil
}

// output returns the text that is to replace a call's result, if there is any.
func (a answer) output() (output string, replaces bool) {
	raw := a.Specific.Output
	if !given(raw) {
		raw = a.Specific.MCPOutput
	}
	var shaped response
	switch {
	case !given(raw):
		return "", false
	case json.Unmarshal(raw, &output) == nil:
		return output, true
	case json.Unmarshal(raw, &shaped) != nil:
	case shaped.Stdout != nil:
		return strings.TrimSpace(*shaped.Stdout + "\n" + *cmp.Or(shaped.Stderr, new(""))), true
	case shaped.Text != "":
		return shaped.Text, true
	}
	return string(raw), true
}

// sameJSON reports whether two texts hold the same value.
func sameJSON(a, b json.RawMessage) bool {
	normal := func(raw json.RawMessage) string {
		var value any
		_ = json.Unmarshal(raw, &value) // both have been parsed before
		encoded, _ := json.Marshal(value)
		return string(encoded)
	}
	return normal(a) == normal(b)
}
