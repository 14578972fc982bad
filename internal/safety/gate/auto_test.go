package gate

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/state/undo"
)

// newAutoBench is a gate in auto that asks the real undo what it covers.
func newAutoBench(t *testing.T) *bench {
	b := newBench(t, Policy{Mode: chat.Auto, Writable: []string{"~/shared"}})
	for _, name := range []string{
		"work/a.o", "work/src/a.go", "work/node_modules/x/i.js", "work/big.db", "work/.git/index.lock",
		"work/.git/objects/a", "shared/f", "notes",
	} {
		path := filepath.Join(b.Workspace.Home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(filepath.Join(b.Workspace.Dir, "big.db"), 33<<20); err != nil {
		t.Fatal(err)
	}
	b.GuardsHooks = func() bool { return true }
	b.Covers = undo.New(undo.Options{Dir: t.TempDir(), Workspace: b.Workspace}).Covers
	return b
}

// everyday has one command a line, with \n for a line break within it. The gate lets those
// that reach a host start, since the proxy asks about the host.
const everyday = `go build ./...
CGO_ENABLED=0 go test -run X ./... 2>&1 | tail -20
go mod tidy && gofmt -w .
GOBIN=$PWD/bin go install ./cmd/x
cargo build --release
RUST_BACKTRACE=1 cargo test -- --nocapture
cargo clean
make -j$(nproc)
make clean all
mkdir -p build && cd build && cmake .. && make
./gradlew test
mvn -q package
npm ci
npm run build > build.log 2>&1
npx tsc --noEmit
rm -rf node_modules package-lock.json && npm install
pnpm add -D vitest
python3 -m venv .venv && . .venv/bin/activate && pip install -r requirements.txt
uv run pytest -x -q
export PYTHONPATH=src; pytest
eval "$(pyenv init -)" && chmod +x run.sh && ./run.sh
bundle exec rspec
git status --short
git log --oneline -20 | cat
git diff HEAD~1 -- src
git add -A && git commit -m 'Fix it'
git commit -m "$(cat <<'EOF'\nFix it\n\nNo more rm -rf.\nEOF\n)"
git commit --amend --no-edit
git switch -c topic
git checkout -- .
git checkout $(git rev-parse HEAD~1)
git restore --staged src
git reset --hard HEAD~1
git stash && go test ./... ; git stash pop
git stash -u
git stash list
git rebase main
git merge --no-ff topic
git cherry-pick abc123
git branch -D topic
git tag v1.0.0
git clean -n
git clean -fdx
git apply --check fix.patch
git rm -r --cached build
git rm src/a.go
git mv src lib
git bisect run make test
git config user.name Ada
rm -f .git/index.lock
rm big.db
echo new > ~/shared/new
rm a.o
rm -f *.o
rm -rf build dist
rm -rf build/*
rm -rf /tmp/cell-scratch-x
rm -rf ~/.cache/go-build
cd src && rm -rf ../build
out=build; rm -rf "$out" && mkdir "$out"
mv src/a.go src/b.go
cp -r src /tmp/cell-copy-x
ln -sf a.o b.o
chmod -R u+w .
touch a && truncate -s 0 a
tar czf /tmp/cell-x.tgz --exclude=.env .
unzip -o a.zip -d vendor
rsync -a --delete src/ build/
sed -i 's/a/b/g' src/*.go
find . -name '*.pyc' -delete
find . -type d -empty -not -path './.git/*' -delete
find . -name __pycache__ -type d -exec rm -rf {} +
find . -name '*.orig' -print0 | xargs -0 rm -f
find src -type f | xargs wc -l | sort -n | tail
grep -rn --exclude=.env TODO . | head
rg -l old | xargs sed -i s/old/new/
cat .env.example
jq .version package.json | tee version.txt
diff <(sort a) <(sort b)
cat > a.txt <<'EOF'\nrm -rf /\nEOF
python3 - <<EOF\nprint(1)\nEOF
bash <<EOF\nrm -rf build\nEOF
for f in src/*.go; do gofmt -l "$f"; done
for f in *.o; do rm -f "$f"; done
for d in build dist; do rm -rf $d/cache; done
for i in $(seq 5); do go test ./... || break; done
while read -r line; do echo "$line"; done < list
if [[ -d build ]]; then rm -r build; fi
d=$(mktemp -d); cp -r src "$d"; (cd "$d" && make); rm -rf "$d"
t="$(mktemp)" && sort a > "$t" && mv "$t" a; rm -f "$t"
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; go build -o "$d/x"
timeout 60 ./server & sleep 1; kill $!
ps aux | grep node
docker build -t app .
docker compose up -d
docker rm -f app
kubectl get pods -A
kubectl apply -f deploy.yaml
sudo apt-get install -y jq
sudo rm -rf /var/lib/apt/lists/*
curl -s http://localhost:3000/health`

func TestAutoRunsEverydayCommandsUnasked(t *testing.T) {
	lines := strings.Split(everyday, "\n")
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(line, `\n`, "\n")
	}
	newAutoBench(t).want(t, map[string][]string{
		runs: lines,
		asks: {"cat .env", "source .env && npm start", "docker run --env-file .env app"},
	})
}

func TestAutoAsksAboutWhatUndoCannotCover(t *testing.T) {
	newAutoBench(t).want(t, map[string][]string{asks: {
		"rm -rf .", "rm -rf ..", "rm -rf ~", "rm -rf ~/*", "rm -rf /", "find ~ -delete", "find .. | xargs rm",
		"rm ~/shared/f", "rm $(cat list)", "cat list | xargs rm", "rm -rf $UNSET/x", `cd "$x" && rm -r a`,
		"d=build; d=$(cat list); rm -rf $d", "d=build; read d; rm -rf $d", "d=..; rm -rf $d", "d='a ..'; rm -rf $d",
		"d=build; d+=/..; rm -rf $d", "for d in a ~/shared; do rm -r $d; done", "d=$(mktemp -d); rm -rf $d/../x",
		"d=$(mktemp -d); mv ~/shared/f $d; rm -rf $d", "mv ~/shared/f /tmp/cell-x/f; rm -rf /tmp/cell-x",
		"find . -printf '../%f' | xargs rm", `sh -c "rm -rf $x"`, "rm -rf .git", "rm -rf .git/objects", ": > big.db",
		"find . -delete", "find -mtime +30 -delete", "find . -type f ! -name '*.go' | xargs rm",
		"cp a.o big.db", "shred big.db", "echo x > ~/shared/f", "git worktree remove --force ~/shared",
	}})
}
