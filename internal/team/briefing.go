package team

import (
	"fmt"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
	"cell/internal/team/job"
)

// What a child is given of each kind of background, in bytes.
const (
	mostConversation = 48 << 10
	mostReports      = 24 << 10 // all together
	mostReport       = 4 << 10
	leastReport      = 400
	mostReused       = 16 << 10
)

// briefer words what a child is told.
type briefer struct{ *child }

// opening is what a child is told as it starts: its briefing, or if its history
// has that already, why it runs again.
func (c briefer) opening(history []*chat.Message) []*chat.Message {
	if !slices.ContainsFunc(history, (*chat.Message).Typed) {
		return c.briefing()
	}
	var why []string
	last, failedCheck := history[len(history)-1], c.failedCheck()
	answered := last.Role == chat.Assistant && len(last.Calls) == 0 && !last.Partial
	switch {
	case c.report.Status == job.ChildUndone:
		why = append(why, "The user undid your work, or work that came before it. "+
			"Look at the files as they are now, and do your task again.", c.earlierReports())
	case !answered:
		why = append(why, "You were interrupted before your task was done, and your commands were ended. Carry on.")
	case failedCheck == "":
		why = append(why, "Your task was not recorded as done, and the job has been resumed. Finish what is left.")
	}
	why = append(why, failedCheck)
	files := text.Excerpt(strings.Join(c.report.Files, ", "), mostReport)
	switch {
	case files == "":
	case c.Workspace == job.Own: // its report lists only what a merge took
		why = append(why, "Your earlier work on these files is merged, and in your workspace, so do not repeat it: "+files)
	default:
		why = append(why, "So far you have changed: "+files)
	}
	why = append(why, "Read a file again before you edit it. "+
		"Your last reply is your report, and must cover the whole task.")
	why = slices.DeleteFunc(why, func(part string) bool { return part == "" })
	return []*chat.Message{note(strings.Join(why, "\n"))}
}

// failedCheck gives the output of the stage's check, during a retry.
func (c briefer) failedCheck() string {
	retry, stage := c.run.latest().Retry, c.run.plan.Stages()[c.Stage]
	if retry == nil {
		return ""
	}
	ask := "Mend what it found."
	if len(stage.Workers) > 1 {
		ask = "The other children of your stage are told too, so mend only what belongs to your task, if anything does."
	}
	return fmt.Sprintf("Your stage's check failed, and this is retry %d of %d. %s\n%s",
		retry.Count, stage.Retries, ask, untrusted.Wrap("exec", stage.Check, retry.Output))
}

// briefing is a child's first messages. All of them outlive compaction, and the
// task comes last.
func (c briefer) briefing() (messages []*chat.Message) {
	for _, background := range []string{c.rights(), c.conversation(), c.earlierReports(), c.reused(), c.failedCheck()} {
		if background != "" {
			m := chat.Note(untrusted.EscapeTag("cell-note", background))
			m.Kind = chat.KindInstructions
			messages = append(messages, m)
		}
	}
	return append(messages, &chat.Message{Role: chat.User, Kind: chat.KindTyped, Content: c.Works})
}

func (c briefer) rights() string {
	var b strings.Builder
	fmt.Fprintf(&b, "You are %s, a child agent. Do the task below; your last reply is your report, "+
		"so put your findings in it. ", c.Name)
	if c.ReadOnly {
		return b.String() + "You are read-only: neither your tools nor your commands can create or change a file."
	}
	if hasOwnWorkspace(c.child) {
		b.WriteString(ownRights(c.child))
	} else {
		b.WriteString(sharedRights(c.child))
	}
	if len(c.heirTo) > 0 {
		heirTo := text.Excerpt(strings.Join(c.heirTo, ", "), leastReport)
		fmt.Fprintf(&b, "\nThe files that %s created count as an earlier stage's.", heirTo)
	}
	if check := c.run.plan.Stages()[c.Stage].Check; check != "" {
		b.WriteString("\nAfter your stage, this command must pass: " + check)
	}
	if len(c.report.Files) > 0 {
		fmt.Fprintf(&b, "\nAn earlier try at this task was cut short, and had changed these files: %s",
			strings.Join(c.report.Files, ", "))
	}
	return b.String()
}

func sharedRights(c *child) string {
	rights := "You may create files, and change those that you or an earlier stage created. " +
		"Commands can build and test, but change no file."
	if len(c.Editable) > 0 {
		rights += fmt.Sprintf("\nYou may also edit %s. Each such edit is reviewed against these rules: %s",
			strings.Join(c.Granted(c.run.Workspace), ", "), c.EditRules)
	}
	return rights + "\nEvery other existing file is read-only."
}

func (c briefer) conversation() string {
	if c.Background != job.Prolegomena {
		return ""
	}
	var b strings.Builder
	for _, m := range c.run.Supervisor.Conversation() {
		if m.Content != "" && (m.Typed() || m.Role == chat.Assistant || m.Role == chat.Tool) {
			content := m.Content
			if m.Role == chat.Tool {
				content = text.Middle(content, mostReport)
			}
			fmt.Fprintf(&b, "[%s]\n%s\n", m.Role, content)
		}
	}
	if b.Len() == 0 {
		return ""
	}
	return "Your supervisor's conversation so far:\n" +
		untrusted.Wrap("tw", "conversation", text.Middle(b.String(), mostConversation))
}

// earlierReports gives those of earlier stages, and in a serial stage those of the children before this one.
func (c briefer) earlierReports() string {
	j := c.run.latest()
	var names []string
	for _, s := range j.Stages()[:c.Stage] {
		names = append(names, s.Workers...)
	}
	s := j.Stages()[c.Stage]
	if s.Mode != job.Parallel {
		names = append(names, s.Workers[:slices.Index(s.Workers, c.Name)]...)
	}
	if len(names) == 0 {
		return ""
	}
	reports := []string{"The reports of the children before you:"}
	each := min(max(mostReports/len(names), leastReport), mostReport)
	for _, name := range names {
		reports = append(reports, quote(name, j.Reports[name], each))
	}
	return strings.Join(reports, "\n")
}

// reused gives the report of the child that this one takes over from.
func (c briefer) reused() string {
	if c.Reuse == "" || c.ReuseContext != nil && !*c.ReuseContext {
		return ""
	}
	id, name, elsewhere := strings.Cut(c.Reuse, "/")
	if !elsewhere {
		id, name = c.run.plan.ID, c.Reuse
	}
	stores := []*job.Store{c.run.jobs}
	if _, err := c.run.jobs.Get(id); err != nil {
		stores = c.run.Siblings()
	}
	for _, s := range stores {
		if j, err := s.Get(id); err == nil && j.Child(name) != nil {
			if report, ok := Report(s, j, name); ok {
				return fmt.Sprintf("You take over from %s. Its task was: %s\nIts report:\n%s",
					name, text.Middle(j.Child(name).Works, mostReport), quote(name, report, mostReused))
			}
		}
	}
	return ""
}

func quote(name string, r job.Report, limit int) string {
	body := text.Middle(r.Summary, limit)
	if r.Status != job.ChildOK {
		body = "(It did not finish.)\n" + body
	}
	if len(r.Files) > 0 {
		body += "\nFiles changed: " + text.Excerpt(strings.Join(r.Files, ", "), limit)
	}
	return untrusted.Wrap("tw", name, body)
}
