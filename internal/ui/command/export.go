package command

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cell/internal/app"
	"cell/internal/sys/store"
	"cell/internal/sys/text"
	"cell/internal/ui/export"
	"cell/internal/ui/export/atif"
	"cell/internal/ui/export/record"
)

func exportCommands() []Command {
	return []Command{{
		Name: "/export", Usage: "[PATH] | saved NAME [PATH]",
		Summary: "write the session, or an archive, as one HTML page or as FILE.atif.json",
		run:     exportSession, complete: completeExport,
	}}
}

func exportSession(c *call) error {
	args, archive := c.args, ""
	if c.arg(0) == "saved" {
		if len(args) < 2 {
			return errUsage
		}
		archive, args = args[1], args[2:]
	}
	if len(args) > 1 {
		return errUsage
	}
	var gathered record.Session
	var err error
	if c.arg(0) == "saved" {
		gathered, err = record.GatherArchive(c.app, archive)
	} else {
		gathered, err = record.Gather(c.ctx, c.app)
	}
	if err != nil {
		return err
	}

	now := time.Now()
	path, err := exportPath(c.app, append(args, "")[0], now)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if isTrajectory(path) {
		err = atif.Write(&content, gathered, c.app.Version)
	} else {
		err = export.Write(&content, gathered, now)
	}
	if err != nil {
		return err
	}
	if err := store.WriteFile(path, content.Bytes()); err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(path), ".json") && !isTrajectory(path) {
		c.app.Warn("this file is an HTML page; for JSON, give a name that ends in " + atif.Extension)
	}
	for _, problem := range append(gathered.Problems, gathered.Main.Problem) {
		if problem != nil {
			c.app.Warn("the export is not complete: " + problem.Error())
		}
	}
	c.printf("exported %s to %s", text.Count(len(gathered.Main.Messages()), "message"), path)
	return nil
}

func isTrajectory(path string) bool { return strings.HasSuffix(strings.ToLower(path), atif.Extension) }

// exportPath takes a file or a folder. It lets an export replace only another export.
func exportPath(a *app.App, given string, now time.Time) (string, error) {
	ws := a.Session().Workspace
	path := filepath.Clean(ws.Abs(ws.Dir, given))
	info, err := os.Stat(path)
	ext := strings.ToLower(filepath.Ext(path))
	switch {
	case err != nil:
	case info.IsDir():
		return store.FreePath(filepath.Join(path, "cell-export-"+now.UTC().Format(store.Stamp)), ".html"), nil
	case ext != ".html" && ext != ".htm" && !isTrajectory(path) || !info.Mode().IsRegular():
		return "", fmt.Errorf("%s exists and is not an HTML file or a trajectory; give another name", path)
	}
	return path, nil
}

func completeExport(a *app.App, args []string) []string {
	if len(args) == 1 && args[0] == "saved" {
		return a.Session().Stored.Archives()
	}
	return oneOf("saved")(a, args)
}
