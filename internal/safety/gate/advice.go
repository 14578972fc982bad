package gate

import "cell/internal/safety/effect"

// askAsAdvised puts the question that a hook wants. If the call already has one, that one gives both reasons.
func (d *decision) askAsAdvised(effects *effect.Set) {
	advice := effects.Advice
	if advice.Ask == "" {
		return
	}
	if len(d.questions) == 0 {
		q := d.about
		if len(effects.Writes) == 1 {
			q.Change, _ = effects.Writes[0].Change() // the tool meets any error again, and words it
		}
		if len(effects.Actions) == 1 {
			q.Subject = effects.Actions[0].Detail
		}
		d.need(q)
	}
	q := &d.questions[0]
	q.Why, q.PersonOnly = both(q.Why, advice.Ask), q.PersonOnly || advice.PersonOnly
	q.Rules = nil // none would spare the next question
}
