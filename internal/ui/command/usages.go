package command

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"cell/internal/state/usage"
)

func showUsage(c *call) error {
	open := c.app.Session().ID
	if err := c.app.Usage.Prune(func(id string) bool { return id == open || c.app.Sessions.Exists(id) }); err != nil {
		return err
	}
	totals, err := c.app.Usage.Read()
	if err != nil {
		return err
	}
	if len(totals.Models)+len(totals.Sessions) == 0 {
		c.printf("nothing used yet")
		return nil
	}
	sessions := map[string]usage.Record{}
	children := map[string]map[string]usage.Record{} // by session
	for id, r := range totals.Sessions {
		owner := cmp.Or(r.Parent, id)
		sum := sessions[owner]
		sum.Add(r)
		sessions[owner] = sum
		if r.Parent == "" {
			continue
		}
		if children[owner] == nil {
			children[owner] = map[string]usage.Record{}
		}
		children[owner][id] = r
	}
	c.table(slices.Concat(usageRows("model", totals.Models, ""), usageRows("session", sessions, open)))
	for _, id := range slices.Sorted(maps.Keys(children)) {
		c.printf("\nchildren, counted above under %s", id)
		c.table(usageRows("child", children[id], ""))
	}

	var all usage.Misses
	for _, r := range totals.Models {
		all.Add(r.Misses)
	}
	if all != (usage.Misses{}) {
		c.printf("")
		c.table(slices.Concat(
			missRows("cache misses in this session", sessions[open].Misses), missRows("cache misses in all", all)))
	}
	return nil
}

func usageRows(title string, records map[string]usage.Record, current string) [][]string {
	rows := [][]string{{title, "requests", "input", "cached", "output", "cost"}}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		r := records[name]
		rows = append(rows, []string{
			mark(name == current, "*") + " " + name, strconv.Itoa(r.Requests),
			strconv.Itoa(r.Input), fmt.Sprintf("%.0f%%", r.CacheRate()), strconv.Itoa(r.Output), dollars(r.Cost),
		})
	}
	return rows
}

func missRows(title string, misses usage.Misses) [][]string {
	if misses == (usage.Misses{}) {
		return nil
	}
	rows := [][]string{{title, "requests", "tokens", "extra cost"}}
	for cause, miss := range misses {
		if miss.Requests > 0 {
			rows = append(rows, []string{
				"  " + usage.Cause(cause).String(), strconv.Itoa(miss.Requests), strconv.Itoa(miss.Tokens), dollars(miss.Cost),
			})
		}
	}
	return rows
}

func dollars(cost float64) string {
	if cost > 0 {
		return fmt.Sprintf("$%.4f", cost)
	}
	return "-"
}
