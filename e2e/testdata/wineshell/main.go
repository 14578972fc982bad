// Wineshell stands in for Git Bash, which does not run under Wine. It is
// mvdan's shell interpreter, with the few programs that the tests call built in.
//
//	bash -c LINE
//	sh -ec LINE
//	sh SCRIPT ARG...
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
	"mvdan.cc/sh/x/coreutils"
)

func main() {
	err := run(os.Args[1:])
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func run(args []string) error {
	var flags string
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		flags, args = flags+args[0][1:], args[1:]
	}
	if len(args) == 0 {
		return errors.New("give -c and a line, or a script")
	}
	name, source, params := "bash", args[0], args[1:]
	if !strings.Contains(flags, "c") {
		content, err := os.ReadFile(args[0])
		if err != nil {
			return err
		}
		name, source = args[0], string(content)
	} else if len(params) > 0 {
		name, params = params[0], params[1:]
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), name)
	if err != nil || strings.Contains(flags, "n") {
		return err
	}
	params = append([]string{"--"}, params...)
	if strings.Contains(flags, "e") {
		params = append([]string{"-e"}, params...)
	}
	shell, err := interp.New(interp.StdIO(os.Stdin, os.Stdout, os.Stderr), interp.Params(params...),
		interp.CallHandler(noUmask), interp.ExecHandlers(builtIn, coreutils.ExecHandler))
	if err != nil {
		return err
	}
	return shell.Run(context.Background(), file)
}

// noUmask makes umask do nothing, which is what it comes to on Windows.
func noUmask(_ context.Context, args []string) ([]string, error) {
	if args[0] == "umask" {
		return []string{"true"}, nil
	}
	return args, nil
}
