// Manual writes cell's man page and shell completions into a folder. They are
// made from the real flag set and command table, so they cannot drift.
package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"cell/internal/ui/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: manual FOLDER")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func write(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "completions"), 0o755); err != nil {
		return err
	}
	all := options()
	for name, content := range map[string]string{
		"cell.1.gz":             compress(manPage(all)),
		"completions/cell.bash": bash(all),
		"completions/_cell":     zsh(all),
		"completions/cell.fish": fish(all),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func compress(text string) string {
	var b bytes.Buffer // cannot fail
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

// option is a flag, as --help shows it.
type option struct {
	long, short string
	value       string // such as DIR; empty for a switch
	help        string
	choices     []string // from help that ends like ": a, b or c"
	repeatable  bool
}

func options() (all []option) {
	list := regexp.MustCompile(`: ([\w-]+(?:, [\w-]+)*) or ([\w-]+)$`)
	cli.FlagSet().VisitAll(func(f *pflag.Flag) {
		o := option{long: f.Name, short: f.Shorthand, repeatable: f.Value.Type() == "stringArray"}
		o.value, o.help = pflag.UnquoteUsage(f)
		m := list.FindStringSubmatch(o.help)
		if m != nil {
			o.choices = append(strings.Split(m[1], ", "), m[2])
		}
		all = append(all, o)
	})
	return all
}

func (o option) names() []string {
	if o.short == "" {
		return []string{"--" + o.long}
	}
	return []string{"-" + o.short, "--" + o.long}
}
