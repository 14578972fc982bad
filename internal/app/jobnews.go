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
	sent  map[string][]notice.Notice // by job, oldest first, without their bodies
	shown []string                   // the ids of ends that the person has seen, and the model has not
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
		news.sent = map[string][]notice.Notice{}
	}
	news.sent[job] = append(news.sent[job], n)
}

// stale returns the ids of the notices that a job's outcome has overtaken. If only the
// person got that, the notice of the end stays, to tell the model how the job ended.
// It may not have been sent yet, since a job saves its status first.
func (news *jobNews) stale(job string, toModel bool) (ids []string) {
	news.mu.Lock()
	defer news.mu.Unlock()
	sent := news.sent[job]
	delete(news.sent, job)
	last := len(sent) - 1
	if !toModel && last >= 0 && !sent[last].Progress() {
		news.sent[job], news.shown = []notice.Notice{sent[last]}, append(news.shown, sent[last].ID)
		sent = sent[:last]
	}
	for _, n := range sent {
		ids = append(ids, n.ID)
	}
	return ids
}

func (news *jobNews) wasShown(id string) bool {
	news.mu.Lock()
	defer news.mu.Unlock()
	return slices.Contains(news.shown, id)
}
