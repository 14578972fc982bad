package export

import (
	"fmt"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/state/usage"
	"cell/internal/sys/text"
)

// account is a row of the table of usage.
type account struct {
	Name, Anchor string
	usage.Record
}

// accounts add up to the session's total. There are none if the main agent worked alone.
func (p *page) accounts() []account {
	all := []account{{Name: "Main agent", Record: p.Usage.Main}}
	for _, j := range p.Team {
		all = append(all, account{j.ID, j.Anchor, j.Used})
	}
	if p.Usage.Removed.Requests > 0 {
		all = append(all, account{Name: "Removed jobs", Record: p.Usage.Removed})
	}
	if len(all) == 1 {
		return nil
	}
	return all
}

// dollars has the digits that /usages shows.
func dollars(cost float64) string {
	if cost > 0 {
		return fmt.Sprintf("$%.4f", cost)
	}
	return "–"
}

// cost words tokens, money and time, and leaves out what is not known.
func cost(u chat.Usage, millis int64) string {
	var parts []string
	if u.Input > 0 {
		parts = append(parts, text.Short(u.Input)+" in", text.Short(u.Output)+" out")
	}
	if u.Cached > 0 {
		parts = append(parts, fmt.Sprintf("%.0f%% cached", u.CacheRate()))
	}
	if u.Cost > 0 {
		parts = append(parts, dollars(u.Cost))
	}
	d := time.Duration(millis) * time.Millisecond
	if d >= time.Second {
		parts = append(parts, d.Round(100*time.Millisecond).String())
	} else if d > 0 {
		parts = append(parts, fmt.Sprint(millis, "ms"))
	}
	return strings.Join(parts, " · ")
}
