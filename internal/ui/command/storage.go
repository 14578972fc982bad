package command

import (
	"fmt"
	"strings"

	"cell/internal/app"
	"cell/internal/state/storage"
	"cell/internal/sys/text"
)

// maxStorageRows is how many workspaces /storage names.
const maxStorageRows = 20

func storageCommands() []Command {
	return []Command{{
		Name:     "/storage",
		Usage:    "[clean [all]]",
		Summary:  "show what undo and saved outputs take on disk; free it",
		run:      manageStorage,
		complete: completeStorage,
	}}
}

func manageStorage(c *call) error {
	switch strings.ToLower(strings.Join(c.args, " ")) {
	case "":
		showStorage(c)
		return nil
	case "clean":
		return cleanStorage(c, storage.Unneeded)
	case "clean all":
		return cleanStorage(c, storage.Everything)
	default:
		return errUsage
	}
}

func showStorage(c *call) {
	keeper := c.app.Session().Storage.Keeper()
	usage := keeper.Survey()
	listed := usage.Workspaces
	if len(listed) > maxStorageRows {
		rest := storage.Workspace{Path: text.Count(len(listed)-maxStorageRows, "other workspace")}
		for _, w := range listed[maxStorageRows:] {
			rest.Undo += w.Undo
			rest.Outputs += w.Outputs
		}
		listed = append(listed[:maxStorageRows:maxStorageRows], rest)
	}
	rows := [][]string{{"undo", "outputs", "workspace"}}
	for _, w := range listed {
		rows = append(rows, []string{byteSize(w.Undo), byteSize(w.Outputs), w.Path})
	}
	if len(listed) > 0 {
		c.table(rows)
	}
	c.printf("undo and outputs take %s of %s (storage_max_mib); turns can be undone for %s (undo_keep_days)",
		byteSize(usage.Limited()), byteSize(keeper.MaxBytes), text.Count(keeper.KeepDays, "day"))
	c.printf("transcripts take %s, and never expire", byteSize(usage.Transcripts))
}

func cleanStorage(c *call, depth storage.Depth) error {
	keeper := c.app.Session().Storage.Keeper()
	report, err := keeper.Clean(c.ctx, depth)
	summary := fmt.Sprintf("freed %s: %s expired and %s deleted; undo and outputs now take %s of %s",
		byteSize(report.Freed), text.Count(report.Turns, "turn"), text.Count(report.Outputs, "saved output"),
		byteSize(report.Left), byteSize(keeper.MaxBytes))
	if err != nil {
		if report.Freed > 0 {
			return fmt.Errorf("%w; apart from that, %s", err, summary)
		}
		return err
	}
	c.printf("%s", summary)
	for _, workspace := range report.Busy {
		c.printf("left the undo store of %s as it is, since a turn is running there", workspace)
	}
	switch {
	case report.Left > keeper.MaxBytes:
		c.printf("that is still over the limit: the rest belongs to open sessions, or to this one's last turn")
	case depth != storage.Everything && report.Left >= 1<<20:
		c.printf("/storage clean all also deletes what is within the limits, so that older turns cannot be undone")
	}
	return nil
}

func byteSize(n int64) string {
	switch {
	case n < 1<<10:
		return fmt.Sprintf("%d B", n)
	case n < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	default:
		return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
	}
}

func completeStorage(a *app.App, args []string) []string {
	if len(args) == 1 && args[0] == "clean" {
		return []string{"all"}
	}
	return oneOf("clean")(a, args)
}
