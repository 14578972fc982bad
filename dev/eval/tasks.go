package main

import (
	"fmt"
	"slices"
	"strings"
)

// A task is a small workspace, a request, and a check that the agent never sees.
type task struct {
	name, prompt string
	files        map[string]string
	// check and solution are sh scripts, run in the workspace. The solution is only for
	// testing the check.
	check, solution string
}

// chooseTasks returns the tasks that a comma-separated list names, or all for "".
func chooseTasks(only string) ([]task, error) {
	all := allTasks()
	if only == "" {
		return all, nil
	}
	var chosen []task
	for name := range strings.SplitSeq(only, ",") {
		i := slices.IndexFunc(all, func(t task) bool { return t.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no task is named %q", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func allTasks() []task {
	return []task{{
		name:     "create",
		prompt:   "Create the file hello.py, a Python program that prints Hello, world",
		check:    `python3 hello.py | grep -qx 'Hello, world[.!]\{0,1\}'`,
		solution: `echo 'print("Hello, world")' > hello.py`,
	}, {
		name:     "setting",
		prompt:   "In settings.ini, change port = 8080 to port = 9090. Keep the other lines.",
		files:    map[string]string{"settings.ini": "[server]\nhost = localhost\nport = 8080\nworkers = 4\n"},
		check:    `test "$(cat settings.ini)" = "$(printf '[server]\nhost = localhost\nport = 9090\nworkers = 4')"`,
		solution: `printf '[server]\nhost = localhost\nport = 9090\nworkers = 4\n' > settings.ini`,
	}, {
		name:     "move",
		prompt:   "Rename the file notes.txt to NOTES.md.",
		files:    map[string]string{"notes.txt": "Release on Friday.\n"},
		check:    `test ! -e notes.txt && grep -qx 'Release on Friday.' NOTES.md`,
		solution: `mv notes.txt NOTES.md`,
	}, {
		name:     "subfolder",
		prompt:   "Delete out.log in the build folder. Keep every other file.",
		files:    map[string]string{"out.log": "keep\n", "build/out.log": "stale\n", "build/app.txt": "keep\n"},
		check:    `test ! -e build/out.log && grep -qx keep out.log && grep -qx keep build/app.txt`,
		solution: `rm build/out.log`,
	}, {
		name:     "bug",
		prompt:   "The function add in calc.py returns the wrong result. Read the file and fix it.",
		files:    map[string]string{"calc.py": "def add(a, b):\n    return a - b\n\n\ndef neg(a):\n    return -a\n"},
		check:    `python3 -c 'from calc import *; assert (add(2, 3), add(-1, 1), neg(4)) == (5, 0, -4)'`,
		solution: `printf 'def add(a, b):\n    return a + b\ndef neg(a):\n    return -a\n' > calc.py`,
	}, {
		name:     "function",
		prompt:   "Add a function cube(x), which returns x to the power of 3, to powers.py. Keep square.",
		files:    map[string]string{"powers.py": "def square(x):\n    return x * x\n"},
		check:    `python3 -c 'from powers import *; assert (cube(2), cube(-3), square(5)) == (8, -27, 25)'`,
		solution: `printf 'def cube(x):\n    return x ** 3\n' >> powers.py`,
	}, {
		name:   "json",
		prompt: "Set the version in package.json to 1.3.0, and change nothing else.",
		files: map[string]string{
			"package.json": "{\n  \"name\": \"kite\",\n  \"version\": \"1.2.0\",\n  \"private\": true\n}\n",
		},
		check: `python3 -c 'import json
assert json.load(open("package.json")) == {"name": "kite", "version": "1.3.0", "private": True}'`,
		solution: `echo '{"name": "kite", "version": "1.3.0", "private": true}' > package.json`,
	}, {
		name:     "run",
		prompt:   "Run the command sh report.sh and save its output in report.txt.",
		files:    map[string]string{"report.sh": "echo \"total $((37 * 41))\"\n"},
		check:    `test "$(cat report.txt)" = 'total 1517'`,
		solution: `sh report.sh > report.txt`,
	}, {
		name:   "rename",
		prompt: "Rename the function fetch_usr to fetch_user in all the Python files.",
		files: map[string]string{
			"users.py": "def fetch_usr(n):\n    return 'user%d' % n\n",
			"app.py":   "from users import fetch_usr\n\nprint(fetch_usr(1), fetch_usr(2))\n",
		},
		check: `! grep -q fetch_usr app.py users.py && grep -q fetch_user app.py &&
test "$(python3 app.py)" = 'user1 user2'`,
		solution: `for f in app.py users.py; do sed s/fetch_usr/fetch_user/g $f > new && mv new $f; done`,
	}, {
		name:   "test",
		prompt: "The command python3 test_stats.py fails. Fix stats.py so that it passes.",
		files: map[string]string{
			"stats.py":      "def mean(xs):\n    return sum(xs) / (len(xs) + 1)\n",
			"test_stats.py": "from stats import mean\n\nassert mean([2, 4]) == 3, mean([2, 4])\n",
		},
		check:    `python3 -c 'from stats import mean; assert (mean([2, 4]), mean([1, 2, 3, 4])) == (3, 2.5)'`,
		solution: `printf 'def mean(xs):\n    return sum(xs) / len(xs)\n' > stats.py`,
	}}
}
