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
	"[agent:NAME] [reuse:JOB/NAME] [workspace:own] [read_only] [writes:FILE,… rules:TEXT]"

// optionOf returns the field of a child that a word such as name:a gives, or "" for a word of prose.
func optionOf(word string) (field, value string) {
	plain := []string{"id", "works", "name", "provider", "model", "think", "reuse", "workspace", "read_only", "agent"}
	key, value, keyed := strings.Cut(word, ":")
	switch {
	case !keyed, (key == "workspace" || key == "agent") && value == "":
		return "", ""
	case slices.Contains(plain, key):
		return key, value
	}
	return map[string]string{"bg": "background", "writes": "editable", "rules": "edit_rules"}[key], value
}

// childOptions reads key:value words. Other words continue the task or the rules,
// so that those need no quotes.
func childOptions(words []string) (map[string]string, error) {
	values, last := map[string]string{}, ""
	for i, word := range words {
		field, value := optionOf(word)
		if word == "read_only" && !opensProse(words[i+1:]) {
			field, value = word, "true"
		}
		switch {
		case field == "editable" && values[field] != "":
			last, values[field] = field, values[field]+","+value
		case field != "" && values[field] == "":
			last, values[field] = field, value
		case last == "works" || last == "edit_rules":
			values[last] += " " + word
		default:
			return nil, fmt.Errorf("unexpected %.40q; usage: /teamworks %s", word, appendUsage)
		}
	}
	return values, nil
}

func opensProse(words []string) bool {
	if len(words) == 0 {
		return false
	}
	field, _ := optionOf(words[0])
	return field == ""
}

func (c teamCall) appendChild() error {
	values, err := childOptions(c.args)
	if err != nil {
		return err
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
	added, how := plan.List[len(plan.List)-1], ""
	if added.ReadOnly {
		how = ", read-only"
	} else if added.Workspace == job.Own {
		how = ", with its own workspace"
	}
	return c.show(fmt.Sprintf("added %s to %s%s", added.Name, id, how), err)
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
		for _, agent := range a.Session().Instructions.Agents() {
			words = append(words, "agent:"+agent.Name)
		}
		return append(words,
			"works:", "name:", "bg:prolegomena", "provider:", "model:", "think:", "reuse:", "workspace:own", "read_only",
			"writes:", "rules:",
		)
	case form == "history", form == "reports":
		return append(ids(""), "worker:", "n:", "full", "all")
	case form == "workflow" && len(args) <= 2:
		return []string{"run"}
	case !first:
	case form == "new":
		return []string{job.Serial, job.Parallel}
	case form == "wake":
		return []string{"on", "off"}
	case form == "report", form == "watch":
		return childNames(store)
	case form == "rm":
		return append(ids(""), childNames(store)...)
	case form == "stop":
		return append(ids(""), workingChildren(a)...)
	case slices.Contains([]string{"run", "resume", "run_bg", "status"}, form):
		return ids("")
	}
	return words
}

func childNames(store *job.Store) (names []string) {
	for _, j := range store.All() {
		for _, child := range j.List {
			names = append(names, j.ID+"/"+child.Name)
		}
	}
	return names
}

func workingChildren(a *app.App) []string {
	team := a.Session().Team
	store, err := team.Jobs()
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(childNames(store), func(child string) bool {
		id, name, _ := job.CutWorker(child)
		return !team.Working(id, name)
	})
}
