package command

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"cell/internal/chat"
	"cell/internal/state/session"
)

func resume(c *call) error {
	switch {
	case len(c.args) > 1:
		return errUsage
	case len(c.args) == 1:
		return switchTo(c, c.arg(0))
	case !c.app.AtPrompt():
		return errors.New("name the session, as in /resume ID; /sessions lists them")
	}
	choices, err := sessionChoices(c)
	if err != nil {
		return err
	}
	open := c.app.Session().ID
	other := slices.IndexFunc(choices, func(choice chat.Choice) bool { return choice.Name != open })
	if other < 0 {
		c.printf("there is no other session to resume")
		return nil
	}
	id := pick(c, "Resume", choices, choices[other].Name)
	if id == "" || id == open {
		c.printf("staying in this session")
		return nil
	}
	return switchTo(c, id)
}

// sessionChoices lists this directory's sessions and then the others, each latest first.
func sessionChoices(c *call) ([]chat.Choice, error) {
	dirs, err := c.app.Sessions.Directories()
	if err != nil {
		return nil, err
	}
	open := c.app.Session().ID
	var here, elsewhere []chat.Choice
	for _, s := range slices.Backward(c.app.Sessions.Summaries("")) {
		key := session.KeyOf(s.ID)
		choice := chat.Choice{Name: s.ID, Label: s.Name(), Detail: dotted(age(s.Used), s.Branch)}
		switch {
		case choice.Label == "":
		case s.ID == open:
			choice.Detail = dotted("current", s.Branch)
			here = append(here, choice)
		case key == session.KeyOf(open):
			here = append(here, choice)
		default:
			choice.Detail = dotted(choice.Detail, "in "+filepath.Base(cmp.Or(dirs[key], key)))
			elsewhere = append(elsewhere, choice)
		}
	}
	return append(here, elsewhere...), nil
}

func rename(c *call) error {
	s := c.app.Session()
	title, err := c.app.Sessions.Title(s.ID)
	if c.rest != "" {
		title, err = s.Stored.Rename(unquoted(c.rest))
	}
	if err == nil {
		c.printf("title: %s", cmp.Or(title, "none; /rename TITLE gives one"))
	}
	return err
}
