package app

import (
	"slices"
	"strings"
	"sync"

	"cell/internal/state/notice"
)

// jobNews remembers which notices cell itself has sent about each job, so that none
// comes after the outcome that it leads up to. What a child says is not among them.
type jobNews struct {
	mu    sync.Mutex
	sent  map[string][]string // notice ids by job, oldest first
	shown []string            // those of ends that the person has seen, and the model has not
}

// add takes a notice from teamwork/JOB or teamwork/JOB/NAME.
func (news *jobNews) add(n notice.Notice) {
	if !n.Progress() && n.Topic != "job" && n.Topic != "gate" {
		return
	}
	job, _, _ := strings.Cut(strings.TrimPrefix(n.From, "teamwork/"), "/")
	news.mu.Lock()
	defer news.mu.Unlock()
	if news.sent == nil {
		news.sent = map[string][]string{}
	}
	news.sent[job] = append(news.sent[job], n.ID)
}

// stale returns the notices that a job's outcome has overtaken. If only the person
// got that, the last one stays, to tell the model how the job ended.
func (news *jobNews) stale(job string, toModel bool) []string {
	news.mu.Lock()
	defer news.mu.Unlock()
	ids := news.sent[job]
	delete(news.sent, job)
	if toModel || len(ids) == 0 {
		return ids
	}
	last := len(ids) - 1
	news.sent[job], news.shown = []string{ids[last]}, append(news.shown, ids[last])
	return ids[:last]
}

func (news *jobNews) wasShown(id string) bool {
	news.mu.Lock()
	defer news.mu.Unlock()
	return slices.Contains(news.shown, id)
}
