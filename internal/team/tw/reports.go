package tw

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cell/internal/sys/text"
	"cell/internal/team"
	"cell/internal/team/job"
)

// Reports is what the children said. With a positive room, the reports share
// about that many bytes.
func (js Jobs) Reports(q Query, room int) (string, error) {
	children, err := js.children(q)
	reports := map[*job.Child]job.Report{}
	children = slices.DeleteFunc(children, func(f found) bool {
		r, ok := team.Report(f.store, f.job, f.child.Name)
		if ok {
			reports[f.child] = r
		}
		return !ok
	})
	most := 0
	if room > 0 {
		most = share(reports, room)
	}
	if !q.Full && (most == 0 || most > shortReport) {
		most = shortReport
	}
	cut := false
	out := latest(children, q, "report", func(f found) string {
		r := reports[f.child]
		if most > 0 && len(r.Summary) > most {
			r.Summary, cut = text.Middle(r.Summary, most), true
		}
		return report(f, r) + "\n"
	})
	if cut {
		out += "\n\n(shortened; `report` gives one worker's whole)"
	}
	return out, err
}

// share returns the most that one summary may take, so that all fit in room.
// What short ones leave goes to the long.
func share(reports map[*job.Child]job.Report, room int) int {
	const heading, least = 200, 80
	var sizes []int
	for _, r := range reports {
		sizes, room = append(sizes, len(r.Summary)), room-heading
	}
	slices.Sort(sizes)
	for i, size := range sizes {
		if each := room / (len(sizes) - i); size > each {
			return max(each, least)
		}
		room -= size
	}
	return 0
}

// OneReport is the whole report of a child.
func (js Jobs) OneReport(id, worker string) (string, error) {
	children, err := js.children(Query{ID: id, Worker: worker})
	if err != nil {
		return "", err
	}
	if len(children) != 1 {
		return "", fmt.Errorf("name a worker: %s has %d", id, len(children))
	}
	f := children[0]
	r, ok := team.Report(f.store, f.job, f.child.Name)
	if !ok {
		return "", fmt.Errorf("%s/%s has no report yet", id, f.child.Name)
	}
	return report(f, r), nil
}

func report(f found, r job.Report) string {
	facts := []string{text.Count(r.Rounds, "round"), text.Count(r.ToolCalls, "tool call")}
	if r.Model != "" {
		facts = append(facts, strings.TrimPrefix(r.Provider+":"+r.Model, ":"))
	}
	if r.Reused {
		facts = append(facts, "reused")
	}
	if r.ReviewsApproved+r.ReviewsDenied > 0 {
		facts = append(facts, fmt.Sprintf("reviews: %d approved, %d denied", r.ReviewsApproved, r.ReviewsDenied))
	}
	out := fmt.Sprintf("## %s/%s [%s] %s\n", f.job.ID, f.child.Name, r.Status, strings.Join(facts, ", "))
	if len(r.Files) > 0 {
		out += "files changed: " + strings.Join(r.Files, ", ") + "\n"
	}
	if f.child.Workspace == job.Own && !f.child.ReadOnly && r.Status == job.ChildOK {
		if len(r.Files) > 0 {
			out += "its work is merged into the workspace\n"
		} else {
			out += "nothing of its work is in the workspace: it left no change to merge\n"
		}
	}
	if r.Patch != "" {
		quoted, _ := syntax.Quote(filepath.ToSlash(r.Patch), syntax.LangBash) // no path holds a NUL
		out += "its work was not merged, and is kept as a patch. Run the job again to have it mended, " +
			"or read the patch and apply it in the workspace's root:\n  git apply " + quoted + "\n"
	}
	return out + strings.TrimSpace(r.Summary)
}

// Outcome is what a run came to: the job's standing, and its reports.
func (js Jobs) Outcome(j *job.Job, room int) string {
	out := Standing(j)
	if room > 0 {
		out = text.Middle(out, room/2)
		room -= len(out)
	}
	reports, _ := js.Reports(Query{ID: j.ID, Full: true}, room) // the job is known to exist
	return out + "\n\n" + reports
}
