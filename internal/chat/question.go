package chat

import "context"

// Question asks a person to choose, usually whether a call may run.
type Question struct {
	Source
	// Title words a question that is not whether a call may run.
	Title   string
	Tool    string
	Kind    ToolKind
	Subject string  // the whole command, or the path
	Why     string  // why cell asks, where that is not plain
	Change  *Change // the change that would be made, if any
	// Choices are the answers on offer, in order. The last is the safe one.
	Choices []Choice
	// Default names the choice that Enter alone takes, where that is not the last.
	Default string
	// Picker makes the choices a list that typing filters. It may be long, it
	// starts at its first choice or the Default, and leaving it is a plain No.
	Picker bool
	// Rules would let the call through; the answer Always saves them. There are
	// none where no rule can.
	Rules []string
	// ForSession says that a plain yes lasts until the session ends, and not for one call.
	ForSession bool
	// Twice asks for a second confirmation of a high-risk command.
	Twice bool
	// PersonOnly is set where no flag may answer in a person's place.
	PersonOnly bool
}

// Choice is one answer on offer.
type Choice struct {
	// Name is one word. Outside a picker, a person may type it, or its first letter.
	Name    string
	Label   string
	Detail  string // shown beside the label
	Verdict Verdict
}

// Verdict is the kind of an answer.
type Verdict int

// The verdicts. The zero value approves nothing.
const (
	Nobody Verdict = iota // there is nobody to ask
	No
	Yes
	Always
)

// Approves reports whether the verdict lets a call run.
func (v Verdict) Approves() bool { return v == Yes || v == Always }

// Answer is the reply to a [Question]. A plain No ends the turn; with a Reason
// it goes to the model, and the turn goes on.
type Answer struct {
	Verdict Verdict
	Choice  string // the name of the one that was picked, where the front end says
	Reason  string
	ByFlag  bool // no person saw the question, so nothing may be saved on its strength
}

// Asker puts a question to a person. It returns promptly once ctx is done.
type Asker func(ctx context.Context, q Question) Answer
