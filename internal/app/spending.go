package app

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/model/llm"
)

// Spending is a session's meter. It counts the requests of every agent since the person
// last asked for something (a turn, a job or a compaction), and holds them to the limit.
type Spending struct {
	session *Session

	mu      sync.Mutex
	used    chat.Usage
	dollars float64 // the cost in used, and estimates for the replies that had no usage
	stopped error
	total   float64 // the cost since the session was opened
}

// limit is in US dollars, and zero for none. name is how the person set it.
func (s *Spending) limit() (dollars float64, name string) {
	app := s.session.app
	if app.options.MaxCost > 0 {
		return app.options.MaxCost, "--max-cost"
	}
	return app.Config().MaxCost, "max_cost"
}

// begin starts the count afresh, and with it the count of wakes.
func (s *Spending) begin() {
	s.session.Waker.rest()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used, s.dollars, s.stopped = chat.Usage{}, 0, nil
}

// BeginJob starts the count for a job that the person runs. During a turn, the job shares the turn's.
func (s *Spending) BeginJob() {
	if !s.session.busy.inTurn() {
		s.begin()
	}
}

// Count adds a request.
func (s *Spending) Count(used chat.Usage, unreported float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used.Add(used)
	s.dollars += used.Cost + unreported
	s.total += used.Cost
}

// Earlier returns what the session had cost before it was opened, in US dollars. It reads the disk.
func (s *Spending) Earlier() float64 {
	totals, _ := s.session.app.Usage.Read() // saving the usage reports a damaged file
	return totals.Session(s.session.ID).Cost - s.Total()
}

// Total returns what the session has cost since it was opened, in US dollars.
func (s *Spending) Total() float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

// Used returns the count so far.
func (s *Spending) Used() chat.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

// Allow refuses a request that the limit could not count, or that comes after the limit
// was reached. The second also stops the session's jobs.
func (s *Spending) Allow(ctx context.Context, model llm.Model) error {
	limit, name := s.limit()
	if limit == 0 {
		return nil
	}
	if !model.Priced(ctx) {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s cannot work, as no price is known for %s: "+
			"give one under the provider's model_prices in config.json (0 for a free model), or drop the limit",
			name, model.Name()))
	}
	s.mu.Lock()
	dollars := s.dollars
	s.mu.Unlock()
	const rounding = 1e-12 // a sum of costs may fall just short of the amount that it equals
	if dollars < limit*(1-rounding) {
		return nil
	}
	reached := agent.Stalled(fmt.Sprintf("the limit of $%s (%s) was reached: $%.4f is spent",
		strconv.FormatFloat(limit, 'f', -1, 64), name, dollars))
	s.stopJobs(reached)
	return reached
}

func (s *Spending) stopJobs(reached error) {
	if len(s.session.Team.Running()) == 0 {
		return
	}
	s.mu.Lock()
	first := s.stopped == nil
	s.stopped = cmp.Or(s.stopped, reached)
	s.mu.Unlock()
	for _, id := range s.session.Team.Interrupt(reached) {
		if first {
			s.session.app.Warn(fmt.Sprintf("%s is stopped, as %v; /teamworks resume %[1]s goes on", id, reached))
		}
	}
}

// StoppedJob says why, if the limit has stopped a job since the count began.
func (s *Spending) StoppedJob() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stopped
}
