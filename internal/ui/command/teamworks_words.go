package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cell/internal/app"
	"cell/internal/team/job"
)

const appendUsage = "id:ID works:TASK [name:NAME] [bg:prolegomena] [provider:P] [model:M] [think:L] " +
	"[reuse:JOB/worker] [writes:FILE,… rules:TEXT]"

// appendChild reads key:value words. Other words continue the task or the rules,
// so that those need no quotes.
func (c teamCall) appendChild() error {
	fieldOf := map[string]string{
		"id": "id", "works": "works", "name": "name", "bg": "background", "provider": "provider", "model": "model",
		"think": "think", "reuse": "reuse", "writes": "editable", "rules": "edit_rules",
	}
	values, last := map[string]string{}, ""
	for _, word := range c.args {
		key, value, keyed := strings.Cut(word, ":")
		field := fieldOf[key]
		switch {
		case keyed && field == "editable" && values[field] != "":
			last, values[field] = field, values[field]+","+value
		case keyed && field != "" && values[field] == "":
			last, values[field] = field, value
		case last == "works" || last == "edit_rules":
			values[last] += " " + word
		default:
			return fmt.Errorf("unexpected %.40q; usage: /teamworks %s", word, appendUsage)
		}
	}
	id, child := values["id"], job.Fields{}
	delete(values, "id")
	if id == "" {
		return errors.New("usage: /teamworks " + appendUsage)
	}
	for field, value := range values {
		child.Set(field, value)
	}
	files := values["editable"]
	if files != "" {
		child.Set("editable", splitGlobs(files))
	}
	old, err := c.Own(id)
	if err != nil {
		return err
	}
	plan := *old
	if err := c.Planner().Append(&plan, child); err != nil {
		return err
	}
	_, err = c.Store.Replan(id, &plan)
	return c.show(fmt.Sprintf("added %s to %s", plan.List[len(plan.List)-1].Name, id), err)
}

// splitGlobs cuts at commas, except those of *.{go,md}.
func splitGlobs(list string) []string {
	depth := 0
	return strings.Split(strings.Map(func(r rune) rune {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth--
		case r == ',' && depth <= 0:
			return 0
		}
		return r
	}, list), "\x00")
}

func completeTeamworks(a *app.App, args []string) (words []string) {
	store, err := a.Session().Team.Jobs()
	if err != nil {
		return nil
	}
	ids := func(prefix string) (ids []string) {
		for _, j := range store.All() {
			ids = append(ids, prefix+j.ID)
		}
		return ids
	}
	if len(args) == 0 {
		for _, form := range teamForms() {
			words = append(words, form.name)
		}
		return append(words, ids("id:")...)
	}
	form, first := args[0], len(args) == 1
	switch {
	case strings.HasPrefix(form, "id:"):
		return []string{"works:", "name:", "bg:prolegomena", "provider:", "model:", "think:", "reuse:", "writes:", "rules:"}
	case form == "history", form == "reports":
		return append(ids(""), "worker:", "n:", "full", "all")
	case form == "workflow" && len(args) <= 2:
		return []string{"run"}
	case !first:
	case form == "new":
		return []string{job.Serial, job.Parallel}
	case form == "report", form == "rm":
		for _, j := range store.All() {
			if form == "rm" {
				words = append(words, j.ID)
			}
			for _, child := range j.List {
				words = append(words, j.ID+":"+child.Name)
			}
		}
	case slices.Contains([]string{"run", "resume", "run_bg", "stop", "status"}, form):
		return ids("")
	}
	return words
}
