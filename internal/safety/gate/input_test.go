package gate

import (
	"testing"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/script"
)

func TestInputIsJudgedForWhereItsJobRuns(t *testing.T) {
	for _, c := range []struct {
		mode          chat.Mode
		where         effect.Confinement
		asks, refused bool
	}{
		{mode: chat.EditOnly, where: effect.Jailed},
		{mode: chat.EditOnly, where: effect.Unconfined, asks: true},
		{mode: chat.FullAccess, where: effect.Jailed},
		{mode: chat.FullAccess, where: effect.Unconfined},
		{mode: chat.ReadOnly, where: effect.Jailed, refused: true},
	} {
		b := newBench(t, Policy{Mode: c.mode, Autoallow: true})
		dir := b.Workspace.Dir
		input := &effect.Input{Where: c.where, Typing: script.Typing{Dir: dir}.With("ls\n")}
		command := &effect.Command{Line: "ls", Dir: dir, Input: input}
		err := b.Decide(t.Context(), chat.Question{}, &effect.Set{Command: command})
		askedPerson := len(b.asked) > 0 && b.asked[0].PersonOnly
		if (err != nil) != c.refused || askedPerson != c.asks || err == nil && command.Where != c.where {
			t.Errorf("%+v: asked %t, runs at %d, %v", c, askedPerson, command.Where, err)
		}
	}
}
