package gate

import (
	"testing"

	"cell/internal/chat"
)

func TestAlwaysCoversNoOtherRisk(t *testing.T) {
	for line, others := range map[string][]string{
		"git clean -n":            {"git clean -fdx", "git clean -n --no-dry-run -f"},
		"git clean -fd":           {"git clean -fdx", "git clean -fd -x", "git clean -fd .."},
		"git stash list":          {"git stash", "git stash clear"},
		"git apply --check p":     {"git apply p", "git apply --check p --apply"},
		"git reset":               {"git reset --hard"},
		"git checkout main":       {"git checkout .", "git checkout main -- ."},
		"rm -rf build":            {"rm -rf build ~/notes", "rm -rf build $x", "rm -rf build -- -x"},
		"rm -rf *":                {"rm -rf ~/notes", "rm -rf * ~/notes"},
		"rm a":                    {"rm a ~/notes"},
		"cd build && rm -rf x":    {"cd ~ && rm -rf x", "cd $d && rm -rf x"},
		"find build -delete":      {"find ~ -delete", "find build -delete -o -delete"},
		"chmod +x a":              {"chmod +x a b", "chmod +x a -R"},
		"sudo apt update":         {"sudo apt remove x", "sudo apt update -o x"},
		"sudo rm -r build":        {"sudo rm -r build /etc"},
		"cp a ../b":               {"cp a ../b ../c"},
		"timeout 9 git stash pop": {"git stash drop"},
	} {
		b := newBench(t, Policy{Mode: chat.FullAccess})
		b.decide(b.exec(line))
		b.policy.Allow = b.asked[0].Rules
		b.want(t, map[string][]string{runs: {line}})
		for _, other := range others {
			if b.decide(b.exec(other)) == runs {
				t.Errorf("the rules %q, saved for %q, allow %q", b.policy.Allow, line, other)
			}
		}
	}
}

func TestNoRuleExtendsADeletion(t *testing.T) {
	newBench(t, Policy{Mode: chat.FullAccess, Allow: []string{
		"rm -rf build", "rm -f", "git clean", "git rm a", "find", "rm -r {}", "ls", "make test $",
	}}).want(t, map[string][]string{
		runs: {"rm -rf build", "git clean -nd", "git rm a", "make test"},
		asks: {"git rm a b", "make test install"},
		twice: {
			"rm -rf build ~/notes", "rm -f x", "git clean -fdx", "ls | xargs rm -rf build", "find ~ -exec rm -r {} +",
		},
	})
}

func TestLookingIsNotRisky(t *testing.T) {
	newBench(t, Policy{Mode: chat.FullAccess, Autoallow: true}).want(t, map[string][]string{
		runs: {
			"git stash list", "git -C . stash show -p", "git clean -n", "git clean -fdxn", "git clean --dry-run",
			"git apply --check p", "git apply p --stat", "grep -r --exclude=.env x .", "grep -r x --exclude '.env*' .",
			"rg -g '!**/.env' x", "tar cf a.tar --exclude ./.env .", "rsync -a --exclude=.env . b",
		},
		asks: {
			"grep --exclude=x y .env", "grep --include=.env -r x", "grep -e --exclude .env", "grep -- --exclude .env",
			"rg -g .env x", "cat --exclude .env", "grep --exclude-from=.env x",
		},
		twice: {
			"git stash", "git stash -m list", "git clean -f -e -n", "git clean -f -- -n", "git clean -fen", "git clean -n $x",
			"git clean -n --no-dry -f", "git apply --check --apply p", "git apply -- --check",
		},
	})
}

func TestHarmlessVariablesKeepARule(t *testing.T) {
	newBench(t, Policy{Mode: chat.FullAccess, Allow: []string{"go test"}}).want(t, map[string][]string{
		runs: {"CGO_ENABLED=0 go test ./...", "CI=1 NO_COLOR='1' go test", "env GOOS=linux go test"},
		asks: {
			"GOFLAGS=-exec=x go test", "CI=1 PATH=. go test", "CI=$(touch x) go test", "LANG=../x go test", "CI[i]=1; go test",
			"env CI=1 CC=x go test", "env CI=$x go test", "CI=1 go vet", "CI=1",
		},
	})
}
