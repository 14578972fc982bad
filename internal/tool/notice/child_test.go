package notice

import (
	"testing"

	"cell/internal/state/notice"
	"cell/internal/state/session"
	"cell/internal/tool"
)

func TestAChildOnlySendsProgressUnderItsOwnName(t *testing.T) {
	t.Parallel()
	sessions := session.NewStore(t.TempDir())
	s, err := sessions.Create(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	child := Child{Supervisor: notice.NewBus(sessions, nil).Box(s.ID), Name: "teamwork/j/w"}
	for _, arguments := range []string{`{"operation":"drain"}`, `{"operation":"clear","body":"x"}`, `{}`} {
		if _, err := child.Plan([]byte(arguments)); err == nil {
			t.Errorf("%s was accepted", arguments)
		}
	}
	plan, err := child.Plan([]byte(`{"operation":"send","session":"other","from":"user","topic":"gate","body":"half done"}`))
	if err == nil {
		_, err = plan.Run(t.Context(), tool.Runtime{})
	}
	got, _ := child.Supervisor.Pending(notice.Filter{})
	if err != nil || len(got) != 1 || got[0].String() != "teamwork/j/w [worker]: half done" {
		t.Errorf("%v, %v", got, err)
	}
}
