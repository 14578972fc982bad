// Report runs go test with its arguments, prints what go test prints without
// -v, and then lists the tests that were skipped and why.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := report(os.Stdout, events); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return cmd.Wait()
}

type event struct{ Action, Package, Test, Output string }

func report(out io.Writer, events io.Reader) error {
	running := map[string][]string{} // a test's name to its output
	skipped := map[string][]string{} // a reason to its tests
	count := map[string]int{}        // an action to how many tests and subtests it befell
	lines := bufio.NewScanner(events)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			e = event{Output: lines.Text() + "\n"}
		}
		name := e.Package + " " + e.Test
		if e.Test != "" {
			count[e.Action]++
		}
		switch {
		case e.Test == "" && e.Action == "fail":
			// A panic or a time-out leaves tests with no verdict, and the stacks among their output.
			for _, test := range slices.Sorted(maps.Keys(running)) {
				if strings.HasPrefix(test, name) {
					fmt.Fprint(out, strings.Join(running[test], ""))
				}
			}
		case e.Test == "":
			if e.Output != "PASS\n" && !strings.HasSuffix(e.Output, "[no test files]\n") {
				fmt.Fprint(out, e.Output)
			}
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			running[name] = append(running[name], e.Output)
		case e.Action == "fail":
			fmt.Fprint(out, strings.Join(running[name], ""))
			delete(running, name)
		case e.Action == "skip":
			why := reason(running[name])
			skipped[why] = append(skipped[why], name)
			delete(running, name)
		case e.Action == "pass":
			delete(running, name)
		}
	}
	if len(skipped) == 0 {
		fmt.Fprintln(out, "\nNothing was skipped.")
	}
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		fmt.Fprintf(out, "\nSkipped: %s\n    %s\n", why, strings.Join(slices.Sorted(slices.Values(skipped[why])), "\n    "))
	}
	fmt.Fprintf(out, "\n%d tests and subtests passed, %d failed, %d skipped\n", count["pass"], count["fail"], count["skip"])
	return lines.Err()
}

// reason returns the last thing that a test logged.
func reason(output []string) string {
	for _, line := range slices.Backward(output) {
		if _, place, ok := strings.Cut(line, ".go:"); ok {
			_, message, _ := strings.Cut(place, ": ")
			return strings.TrimSpace(message)
		}
	}
	return "no reason given"
}
