package tw

import (
	"encoding/json"
	"strings"
	"testing"

	"cell/internal/state/config"
	"cell/internal/sys/workspace"
	"cell/internal/team/job"
)

// Every request pays for the definition.
func TestSpecIsSmall(t *testing.T) {
	spec := Tool{}.Spec()
	size := len(spec.Description) + len(spec.Schema)
	t.Log(size, "bytes")
	if size > 1300 || !json.Valid(spec.Schema) {
		t.Errorf("%d bytes: %s", size, spec.Schema)
	}
}

func TestHelpsExampleIsAValidJob(t *testing.T) {
	ws, err := workspace.New(workspace.Options{Dir: t.TempDir(), Home: t.TempDir(), DataRoot: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(help, "Example")
	var fields job.Fields
	if err := json.Unmarshal([]byte(example), &fields); err != nil {
		t.Fatal(err)
	}
	delete(fields, "operation")
	if _, err := (job.Planner{Workspace: ws, Config: config.Default()}).Plan(fields); err != nil {
		t.Error(err)
	}
}
