package command

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"cell/internal/app"
	"cell/internal/sys/text"
	"cell/internal/tool/shell"
)

// What /jobs log shows at most.
const (
	logLines = 100
	logBytes = 32 << 10
)

func jobs(c *call) error {
	switch {
	case len(c.args) == 0:
		listJobs(c)
		return nil
	case len(c.args) == 2 && c.arg(0) == "stop":
		return stopBackground(c)
	case len(c.args) == 2 && c.arg(0) == "log":
		return showBackgroundLog(c)
	}
	return errUsage
}

func backgroundState(j shell.Background) string {
	if j.State == shell.Exited {
		return fmt.Sprintf("%s %d", j.State, j.ExitCode)
	}
	return string(j.State)
}

func listJobs(c *call) {
	var rows [][]string
	for _, j := range c.app.Session().Main.Background() {
		rows = append(rows, []string{j.ID, backgroundState(j), text.Excerpt(j.Command, 60), j.Output})
	}
	c.table(rows)
	if len(rows) == 0 {
		c.printf("no background commands")
	}
}

func stopBackground(c *call) error {
	j, err := c.app.Session().Backgrounds.Stop(c.arg(1))
	switch {
	case err != nil:
		return err
	case j.State == shell.Running:
		c.printf("stopped %s (%s)", j.ID, text.Excerpt(j.Command, 60))
	default:
		c.printf("%s had already ended: %s", j.ID, backgroundState(j))
	}
	return nil
}

func showBackgroundLog(c *call) error {
	j, err := c.app.Session().Backgrounds.Find(c.arg(1))
	if err != nil {
		return err
	}
	lines, whole, err := lastLines(j.Output)
	if err != nil {
		return fmt.Errorf("cannot read the output of %s: %w", j.ID, err)
	}
	c.printf("%s %s: %s", j.ID, backgroundState(j), text.Excerpt(j.Command, 60))
	switch {
	case !whole:
		c.printf("… the earlier output is in %s", j.Output)
	case len(lines) == 0:
		c.printf("(no output)")
	}
	for _, line := range lines {
		c.printf("%s", strings.TrimSuffix(line, "\n"))
	}
	return nil
}

// lastLines reads the end of a file of any size, and reports whether that is all of it.
func lastLines(path string) (lines []string, whole bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, false, err
	}
	from := max(info.Size()-logBytes, 0)
	end, err := io.ReadAll(io.NewSectionReader(file, from, logBytes))
	lines = slices.Collect(strings.Lines(strings.ToValidUTF8(string(end), "")))
	if from > 0 && len(lines) > 1 {
		lines = lines[1:] // its start was not read
	}
	return lines[max(len(lines)-logLines, 0):], from == 0 && len(lines) <= logLines, err
}

func completeJobs(a *app.App, args []string) (words []string) {
	if len(args) == 0 {
		return []string{"log", "stop"}
	}
	for _, j := range a.Session().Main.Background() {
		if len(args) == 1 && (args[0] == "log" || args[0] == "stop" && j.State == shell.Running) {
			words = append(words, j.ID)
		}
	}
	return words
}
