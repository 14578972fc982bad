package chat

import "sync"

// Queue stands between the agents and a front end that may be slow, so that it
// never holds up a turn or a cancel. The zero value is not ready: use [NewQueue].
type Queue struct {
	mu     sync.Mutex
	events []Event
	ready  chan struct{}
}

// NewQueue returns an empty queue.
func NewQueue() *Queue { return &Queue{ready: make(chan struct{}, 1)} }

// Put is a [Sink] that never blocks.
func (q *Queue) Put(e Event) {
	q.mu.Lock()
	q.events = append(q.events, e)
	q.mu.Unlock()
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// Ready receives when there may be something to take.
func (q *Queue) Ready() <-chan struct{} { return q.ready }

// Take empties the queue.
func (q *Queue) Take() []Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	events := q.events
	q.events = nil
	return events
}
