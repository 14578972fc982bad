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
	"cell/internal/ui/export/record"
)

func exportCommands() []Command {
	return []Command{{
		Name: "/export", Usage: "[PATH] | saved NAME [PATH]", Summary: "write the session, or an archive, as one HTML page",
		run: exportPage, complete: completeExport,
	}}
}

func exportPage(c *call) error {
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
	var page record.Session
	var err error
	if c.arg(0) == "saved" {
		page, err = record.GatherArchive(c.app.Session().Stored, archive)
	} else {
		page, err = record.Gather(c.ctx, c.app)
	}
	if err != nil {
		return err
	}

	now := time.Now()
	path, err := exportPath(c.app, append(args, "")[0], now)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := export.Write(&html, page, now); err != nil {
		return err
	}
	if err := store.WriteFile(path, html.Bytes()); err != nil {
		return err
	}
	for _, problem := range append(page.Problems, page.Main.Problem) {
		if problem != nil {
			c.app.Warn("the export is not complete: " + problem.Error())
		}
	}
	c.printf("exported %s to %s", text.Count(len(page.Main.Messages()), "message"), path)
	return nil
}

// exportPath takes a file or a folder. It lets a page replace only another page.
func exportPath(a *app.App, given string, now time.Time) (string, error) {
	ws := a.Session().Workspace
	path := filepath.Clean(ws.Abs(ws.Dir, given))
	info, err := os.Stat(path)
	ext := strings.ToLower(filepath.Ext(path))
	switch {
	case err != nil:
	case info.IsDir():
		return store.FreePath(filepath.Join(path, "cell-export-"+now.UTC().Format(store.Stamp)), ".html"), nil
	case ext != ".html" && ext != ".htm" || !info.Mode().IsRegular():
		return "", fmt.Errorf("%s exists and is not an HTML file; give another name", path)
	}
	return path, nil
}

func completeExport(a *app.App, args []string) []string {
	if len(args) == 1 && args[0] == "saved" {
		return a.Session().Stored.Archives()
	}
	return oneOf("saved")(a, args)
}
