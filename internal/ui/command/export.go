package command

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cell/internal/app"
	"cell/internal/state/session"
	"cell/internal/sys/store"
	"cell/internal/sys/text"
	"cell/internal/ui/export"
)

func exportCommands() []Command {
	return []Command{{
		Name: "/export", Usage: "[PATH] | saved NAME [PATH]", Summary: "write the session, or an archive, as one HTML page",
		run: exportPage, complete: completeExport,
	}}
}

func exportPage(c *call) error {
	s, args := c.app.Session().Stored, c.args
	page := export.Session{ID: s.ID, Dir: s.Dir, Messages: s.Messages()}
	var err error
	if c.arg(0) == "saved" {
		if len(args) < 2 {
			return errUsage
		}
		page.Archive, err = s.FindArchive(args[1])
		if err != nil {
			return err
		}
		page.Messages, err = session.Read(s.ArchivePath(page.Archive))
		args = args[2:]
	} else {
		page.Jobs, _ = c.app.Session().Team.Jobs() // if they are damaged, opening the session said so
	}
	if err != nil || len(args) > 1 {
		return cmp.Or(err, errUsage)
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
	c.printf("exported %s to %s", text.Count(len(page.Messages), "message"), path)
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
