// Cell is a terminal coding agent.
package main

import (
	"os"

	"cell/internal/ui/cli"
)

// version is set by the release build.
var version string

func main() { os.Exit(cli.Main(version, os.Args[1:])) }
