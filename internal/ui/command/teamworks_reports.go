package command

import (
	"cmp"
	"strconv"

	"cell/internal/team/job"
	"cell/internal/team/tw"
)

func (c teamCall) reports() error {
	return c.query(func(q tw.Query) (string, error) { return c.Reports(q, 0) })
}

func (c teamCall) report() error {
	id, worker, _ := job.CutWorker(c.arg(0))
	return c.show(c.OneReport(id, worker))
}

func (c teamCall) query(answer func(tw.Query) (string, error)) error {
	var q tw.Query
	for _, word := range c.args {
		key, value, _ := job.CutWorker(word)
		switch {
		case word == "all":
			q.All = true
		case word == "full":
			q.Full = true
		case key == "worker":
			q.Worker = value
		case key == "n":
			q.Limit, _ = strconv.Atoi(value)
			if q.Limit < 1 {
				return errUsage
			}
		case q.ID == "":
			q.ID, q.Worker = key, cmp.Or(value, q.Worker)
		default:
			return errUsage
		}
	}
	return c.show(answer(q))
}
