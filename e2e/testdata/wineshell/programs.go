package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/interp"
)

// program is one of those that package coreutils lacks, or has with too few flags.
type program struct {
	switches, valued string // the letters of its flags, without and with a value
	operands         int    // the fewest
	run              func(call) error
}

var programs = map[string]program{
	"grep":     {"rq", "", 1, grep},
	"head":     {"", "c", 0, head},
	"ln":       {"f", "", 2, ln},
	"env":      {"", "", 0, env},
	"yes":      {"", "", 0, yes},
	"mv":       {"f", "", 2, mv},
	"rmdir":    {"", "", 1, func(c call) error { return c.each(os.Remove) }},
	"seq":      {"", "", 1, seq},
	"sleep":    {"", "", 1, sleep},
	"tee":      {"a", "", 1, tee},
	"touch":    {"", "rt", 1, touch},
	"truncate": {"", "s", 1, truncate},
}

// call is a program's surroundings and arguments.
type call struct {
	interp.HandlerContext
	flags map[rune]string
	args  []string
}

func builtIn(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		p, ok := programs[args[0]]
		if !ok {
			return next(ctx, args)
		}
		c := call{interp.HandlerCtx(ctx), map[rune]string{}, args[1:]}
		err := c.parse(p)
		if err == nil {
			err = p.run(c)
		}
		if _, isStatus := errors.AsType[interp.ExitStatus](err); isStatus || err == nil {
			return err
		}
		fmt.Fprintf(c.Stderr, "%s: %v\n", args[0], err)
		return interp.ExitStatus(1)
	}
}

func (c *call) parse(p program) error {
	for len(c.args) > 0 && strings.HasPrefix(c.args[0], "-") {
		letters := c.args[0][1:]
		c.args = c.args[1:]
		for _, letter := range letters {
			switch {
			case strings.ContainsRune(p.switches, letter):
				c.flags[letter] = "on"
			case strings.ContainsRune(p.valued, letter) && len(c.args) > 0:
				c.flags[letter], c.args = c.args[0], c.args[1:]
			default:
				return fmt.Errorf("the stand-in has no -%c", letter)
			}
		}
	}
	if len(c.args) < p.operands {
		return errors.New("missing operand")
	}
	return nil
}

func (c call) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.Dir, name)
}

func (c call) each(do func(path string) error) error {
	for _, name := range c.args {
		if err := do(c.path(name)); err != nil {
			return err
		}
	}
	return nil
}

func grep(c call) error {
	pattern, err := regexp.Compile(c.args[0])
	if err != nil {
		return err
	}
	var result error = interp.ExitStatus(1)
	search := func(r io.Reader) {
		for lines := bufio.NewScanner(r); lines.Scan(); {
			if !pattern.Match(lines.Bytes()) {
				continue
			}
			result = nil
			if c.flags['q'] == "" {
				fmt.Fprintln(c.Stdout, lines.Text())
			}
		}
	}
	c.args = c.args[1:]
	if len(c.args) == 0 {
		search(c.Stdin)
	}
	err = c.each(func(root string) error {
		return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			f, err := os.Open(path)
			if err != nil {
				return err
			}
			search(f)
			return f.Close()
		})
	})
	if err != nil {
		return err
	}
	return result
}

func ln(c call) error {
	if c.flags['f'] != "" {
		_ = os.Remove(c.path(c.args[1])) // Link fails if it is still there
	}
	return os.Link(c.path(c.args[0]), c.path(c.args[1]))
}

func mv(c call) error {
	last := len(c.args) - 1
	to := c.path(c.args[last])
	info, err := os.Stat(to)
	into := err == nil && info.IsDir()
	c.args = c.args[:last]
	return c.each(func(from string) error {
		if into {
			return os.Rename(from, filepath.Join(to, filepath.Base(from)))
		}
		return os.Rename(from, to)
	})
}

func seq(c call) error {
	bounds := slices.Concat([]string{"1"}, c.args)
	var first, last int
	if _, err := fmt.Sscan(strings.Join(bounds[len(bounds)-2:], " "), &first, &last); err != nil {
		return err
	}
	out := bufio.NewWriter(c.Stdout)
	for n := first; n <= last; n++ {
		fmt.Fprintln(out, n)
	}
	return out.Flush()
}

func sleep(c call) error {
	length, err := time.ParseDuration(c.args[0] + "s")
	time.Sleep(length)
	return err
}

func touch(c call) (err error) {
	when := time.Now()
	if stamp := c.flags['t']; stamp != "" {
		when, err = time.ParseInLocation("200601021504", stamp, time.Local)
		if err != nil {
			return err
		}
	}
	if model := c.flags['r']; model != "" {
		info, err := os.Stat(c.path(model))
		if err != nil {
			return err
		}
		when = info.ModTime()
	}
	return c.each(func(path string) error {
		create(path)
		return os.Chtimes(path, when, when)
	})
}

func truncate(c call) error {
	digits, mega := strings.CutSuffix(c.flags['s'], "M")
	size, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return err
	}
	if mega {
		size <<= 20
	}
	return c.each(func(path string) error {
		create(path)
		return os.Truncate(path, size)
	})
}

// create makes a file unless there is one. What the caller does next reports a failure.
func create(path string) {
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644); err == nil {
		f.Close()
	}
}
