package walk

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

func randomRules(rng *rand.Rand) string {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	var rules strings.Builder
	for range rng.IntN(5) {
		parts := make([]string, 1+rng.IntN(3)*rng.IntN(2))
		for i := range parts {
			parts[i] = pick("a", "b", "a", "b", "*", "**", "?", "*.o", "x.*", "x.o", "[ab]", "[!a]", "[a-c]*", "[[:alpha:]]",
				"a b", `a\ b`, `\#c`, "#c", `\!d`, "é", "??")
		}
		// These come last only. Unlike git, the matcher ends brackets at a slash.
		parts[len(parts)-1] += pick("", "", "", "", "", "", "[a", "**")
		rules.WriteString(pick("", "", "!") + pick("", "", "/") + strings.Join(parts, "/") +
			pick("", "", "/") + pick("\n", "\n", "\r\n", " \n"))
	}
	return rules.String()
}

func TestAgreesWithGit(t *testing.T) {
	t.Parallel()
	folders := []string{"", "a", "b", "a/a", "a/b", "b/a", "a/b/a"}
	content := tree{}
	for _, dir := range folders {
		for _, name := range []string{"x.o", "x.c", "c", "a b", "#c", "!d", "é"} {
			content[path.Join(dir, name)] = ""
		}
	}
	content["b/b"] = "" // a file where the others are folders
	ws := newWorkspace(t, content)
	git := func(args ...string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir, cmd.Env = ws.Dir, []string{"HOME=" + ws.Home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
		return cmd.Output()
	}
	if _, err := git("init", "-q"); errors.Is(err, exec.ErrNotFound) {
		t.Skip("git is not installed")
	}
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		rules := tree{}
		for _, name := range []string{
			"../.config/git/ignore", ".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore",
		} {
			rules[name] = randomRules(rng)
		}
		rules.write(t, ws.Dir)
		out, err := git("-c", "core.ignoreCase=false", "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			t.Fatal(err)
		}
		for _, root := range []string{"", "a/", "a/b/"} {
			var want []string
			for name := range strings.SplitSeq(string(out), "\x00") {
				if rel, ok := strings.CutPrefix(name, root); ok && rel != "" && path.Base(rel) != ".gitignore" {
					want = append(want, rel)
				}
			}
			if root != "" && len(want) == 0 {
				continue // the root may be ignored, and is walked all the same
			}
			got := list(t, ws, root, Options{})
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, from %q, with rules %q:\n got %q\nwant %q", seed, root, rules, got, want)
			}
		}
	}
}
