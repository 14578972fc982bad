package celltest

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
)

const harborFolder = "dev/harbor"

// Harbor returns a program of the Harbor adapter's Python environment, such as
// harbor or python, not yet started. CELL_HARBOR_VENV names another environment.
// Without one, the test is [Unavailable].
func (w *World) Harbor(program string, args ...string) *exec.Cmd {
	w.t.Helper()
	project := filepath.Join(filepath.Dir(must(goEnv())(w.t)["GOMOD"]), harborFolder)
	watch(filepath.Join(project, "cell_harbor"), filepath.Join(project, "tests"))
	venv := cmp.Or(os.Getenv("CELL_HARBOR_VENV"), filepath.Join(project, ".venv"))
	if _, err := os.Stat(filepath.Join(venv, "bin", "harbor")); err != nil {
		Unavailable(w.t, "needs Harbor in "+venv+": run uv sync --project "+harborFolder)
	}
	cmd := w.Program(filepath.Join(venv, "bin", program), args...)
	// Harbor would report its use, and LiteLLM, which it imports, would fetch a price list.
	cmd.Env = append(cmd.Env, "PYTHONPATH="+project, "HARBOR_TELEMETRY=off", "LITELLM_LOCAL_MODEL_COST_MAP=True")
	return cmd
}
