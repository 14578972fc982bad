package trust

import "cell/internal/state/approval"

// Accept puts the review in force. Unless it is saved, it lasts for the run.
func (r *Review) Accept(save bool) error {
	if r.Err != nil {
		return r.Err
	}
	return r.trust.set(r.place, r.user, save)
}

// AcceptForRun accepts the review, unless the run has accepted one before: later edits are not trusted.
func (r *Review) AcceptForRun() error {
	t := r.trust
	if r.Err != nil {
		return r.Err
	}
	_, done := t.options.Run.accepted.LoadOrStore(t.place, true)
	if done {
		return nil
	}
	_, done = t.options.Run.accepted.LoadOrStore(t.user, true)
	if done {
		r.user = r.before.user
	}
	return r.Accept(false)
}

// Revoke takes back all trust in the workspace and in the user's files, and reports whether there was any.
func (t *Trust) Revoke(save bool) (bool, error) {
	s := t.state.Load()
	had := !isEmpty(s.place) || !isEmpty(s.user)
	return had, t.set(approval.Trusted{}, approval.Trusted{}, save)
}

func isEmpty(t approval.Trusted) bool { return len(t.Files)+len(t.Imports)+len(t.Tools) == 0 }

// set puts a record in force. Unless it is saved, it lasts for the run.
func (t *Trust) set(place, user approval.Trusted, save bool) error {
	defer t.load()
	for where, trusted := range map[approval.Trust]approval.Trusted{t.place: place, t.user: user} {
		if !save {
			t.options.Run.trusted.Store(where, trusted)
			continue
		}
		old, err := where.Get()
		if err == nil && (!isEmpty(old) || !isEmpty(trusted)) {
			err = where.Set(trusted)
		}
		if err != nil {
			return err
		}
		t.options.Run.trusted.Delete(where)
	}
	return nil
}
