package e2e

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// packed returns a zip archive, or else a gzipped tar, of names and contents.
func packed(t *testing.T, asZip bool, files ...string) string {
	tree := fstest.MapFS{}
	for pair := range slices.Chunk(files, 2) {
		tree[pair[0]] = &fstest.MapFile{Data: []byte(pair[1]), Mode: 0o644}
	}
	var out strings.Builder
	zipped, gzipped := zip.NewWriter(&out), gzip.NewWriter(&out)
	tarred := tar.NewWriter(gzipped)
	var err error
	for name, file := range tree {
		if asZip {
			entry, _ := zipped.Create(name)
			_, err = entry.Write(file.Data)
		} else {
			_ = tarred.WriteHeader(&tar.Header{Name: name, Size: int64(len(file.Data)), Mode: 0o644})
			_, err = tarred.Write(file.Data)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if asZip {
		_ = zipped.Close()
	} else {
		_, _ = tarred.Close(), gzipped.Close()
	}
	return out.String()
}

// install runs a line that prints what it fetched, and says yes to the one question that it may raise.
func (w jailWorld) install(u *upstream, cmd *exec.Cmd, line string) {
	w.t.Helper()
	w.Script(execCall(line, false), llmtest.Say("Finished."))
	term := w.LaunchOnTerminal(cmd, 160, 50)
	term.WaitPrompt()
	term.Enter("go")
	term.Until("a question", func() bool {
		return strings.Contains(term.Cursor().Row, "[y/N") || strings.Contains(term.Text(), "Finished.")
	})
	celltest.Contains(w.t, term.Text(), "net:registry.test")
	converse(term, "y", "Finished.") // which a second question would hold up
	leaveTerminal(term)
	celltest.Contains(w.t, w.LastRequest().LastResult(), "the payload", "exitcode=0")
	if !slices.Equal(u.asked(), []string{"registry.test"}) {
		w.t.Errorf("the user's proxy was asked for %v", u.asked())
	}
}

func TestNpmInstallsWithOneQuestion(t *testing.T) {
	eachJail(t, autoJails(), func(t *testing.T, w jailWorld) {
		celltest.Need(t, "npm")
		u := w.upstream()
		u.serve("/tiny", `{"name":"tiny","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
			{"name":"tiny","version":"1.0.0","dist":{"tarball":"https://registry.test/tiny.tgz"}}}}`)
		u.serve("/tiny.tgz", packed(t, false,
			"package/package.json", `{"name":"tiny","version":"1.0.0"}`, "package/index.js", "// the payload"))
		w.Write("package.json", "{}")
		w.Setenv("npm_config_cafile", u.certificate)
		w.Setenv("npm_config_fetch_retries", "0")
		w.Setenv("npm_config_registry", "https://registry.test/")
		w.install(u, w.command(), "npm install tiny && cat node_modules/tiny/index.js")
	})
}

func TestPipInstallsWithOneQuestion(t *testing.T) {
	eachJail(t, autoJails(), func(t *testing.T, w jailWorld) {
		celltest.Need(t, "pip")
		u := w.upstream()
		u.serve("/simple/tiny/", `<!DOCTYPE html><a href="/tiny-1.0-py3-none-any.whl">tiny</a>`)
		u.serve("/tiny-1.0-py3-none-any.whl", packed(t, true, "tiny.py", "# the payload",
			"tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
			"tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"tiny-1.0.dist-info/RECORD", ""))
		w.Setenv("PIP_CONFIG_FILE", os.DevNull)
		w.Setenv("PIP_CERT", u.certificate)
		w.Setenv("PIP_INDEX_URL", "https://registry.test/simple/")
		// pyenv's pip installs, and then fails to rewrite its own folder.
		w.install(u, w.command(), "pip install --target lib tiny; cat lib/tiny.py")
	})
}

func TestGoGetsWithOneQuestion(t *testing.T) {
	eachJail(t, autoJails(), func(t *testing.T, w jailWorld) {
		u := w.upstream()
		const module = "module tiny.test/tiny\n"
		u.serve("/tiny.test/tiny/@v/list", "v1.0.0\n")
		u.serve("/tiny.test/tiny/@v/v1.0.0.info", `{"Version":"v1.0.0"}`)
		u.serve("/tiny.test/tiny/@v/v1.0.0.mod", module)
		u.serve("/tiny.test/tiny/@v/v1.0.0.zip", packed(t, true,
			"tiny.test/tiny@v1.0.0/go.mod", module, "tiny.test/tiny@v1.0.0/tiny.go", "package tiny // the payload"))
		w.Write("go.mod", "module example\n")
		for _, name := range []string{"GOMODCACHE", "GOPATH", "GOCACHE"} {
			w.Unsetenv(name)
		}
		w.Setenv("SSL_CERT_FILE", u.certificate)
		w.Setenv("GOPROXY", "https://registry.test")
		w.Setenv("GOSUMDB", "off")
		w.Setenv("GOFLAGS", "-modcacherw")
		w.install(u, w.command(), "go get tiny.test/tiny && cat ~/go/pkg/mod/tiny.test/tiny@v1.0.0/tiny.go")
	})
}

func TestCargoFetchesWithOneQuestion(t *testing.T) {
	eachJail(t, autoJails(), func(t *testing.T, w jailWorld) {
		celltest.Need(t, "cargo")
		// rustup's stand-ins would look for the toolchain in the world's home.
		sysroot, err := exec.Command(celltest.Need(t, "rustc"), "--print", "sysroot").Output()
		if err != nil {
			t.Fatal(err)
		}
		w.Setenv("PATH", filepath.Join(strings.TrimSpace(string(sysroot)), "bin")+":"+os.Getenv("PATH"))
		u := w.upstream()
		crate := packed(t, false, "tiny-1.0.0/Cargo.toml", "[package]\nname = 'tiny'\nversion = '1.0.0'\n",
			"tiny-1.0.0/src/lib.rs", "// the payload")
		u.serve("/config.json", `{"dl":"https://registry.test/crates"}`)
		u.serve("/ti/ny/tiny", fmt.Sprintf(
			`{"name":"tiny","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256([]byte(crate))))
		u.serve("/crates/tiny/1.0.0/download", crate)
		w.Write("Cargo.toml", "[package]\nname = 'a'\n[dependencies]\ntiny = {version = '1', registry = 'own'}\n")
		w.Write("src/lib.rs", "")
		w.Setenv("CARGO_HTTP_CAINFO", u.certificate)
		w.Setenv("CARGO_REGISTRIES_OWN_INDEX", "sparse+https://registry.test/")

		// The toolchain may be in root's home, where nobody cannot go. In a user
		// namespace cell has another uid and no capabilities, but can still read it.
		mapped := w.unprivileged
		w.unprivileged = false
		cmd := w.command()
		if mapped {
			cmd = w.Program("unshare", append([]string{"--map-user=1000", "--map-group=1000"}, cmd.Args...)...)
		}
		w.install(u, cmd, "cargo fetch && cat ~/.cargo/registry/src/*/tiny-1.0.0/src/lib.rs")
	})
}

func TestGitClonesWithOneQuestion(t *testing.T) {
	eachJail(t, autoJails(), func(t *testing.T, w jailWorld) {
		origin := celltest.New(t, nil)
		origin.Write("a.txt", "the payload")
		origin.Git("init", ".")
		origin.Git("add", ".")
		origin.Git("commit", "-m", "first")
		u := w.upstream()
		u.Handle("/", &cgi.Handler{
			Path: celltest.Need(t, "git"), Args: []string{"http-backend"},
			Env: []string{"GIT_PROJECT_ROOT=" + origin.Root, "GIT_HTTP_EXPORT_ALL=1"},
		})
		w.install(u, w.command(), "git clone http://registry.test/work copy && cat copy/a.txt")
	})
}
