package term

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/ui/term/markdown"
)

// view turns events into finished lines, and keeps what is unfinished for the live rows.
type view struct {
	shorten func(input string) string // puts chips in the place of long pastes

	palette
	screen  *screen
	verbose bool

	answer    *markdown.Stream
	reasoning strings.Builder // the line of reasoning that has not ended yet
	section   section

	doing    string // what the main agent is waiting for
	streamed int    // bytes of the present reply
	round    chat.RoundEnded
	calls    []*call
	last     *result // of the call that ended last
	children []*child
}

// section is the kind of what was printed last. A blank line goes between kinds.
type section int

const (
	atPrompt section = iota
	inReasoning
	inAnswer
	inCalls
)

func newView(s *screen, p palette, verbose bool) *view {
	v := &view{palette: p, screen: s, verbose: verbose}
	v.answer = markdown.New(bool(p), v.width)
	return v
}

func (v *view) width() int {
	width, _ := v.screen.size()
	return width
}

func (v *view) animated() bool { return len(v.children) > 0 }

func (v *view) show(e chat.Event) {
	if info, ok := e.What.(chat.Info); ok {
		v.inform(e.Agent, info)
		return
	}
	if e.Agent != "" {
		v.showChild(e)
		return
	}
	switch what := e.What.(type) {
	case chat.RoundStarted:
		v.doing, v.streamed = "", 0
	case chat.Compacting:
		v.doing = "compacting"
	case chat.ReasoningDelta:
		v.streamed += len(what.Text)
		v.reason(what.Text)
	case chat.TextDelta:
		v.streamed += len(what.Text)
		v.endReasoning()
		v.print(inAnswer, v.answer.Write(what.Text)...)
	case chat.Retry:
		v.endReply()
		v.doing, v.streamed = "waiting to try again", 0
		v.say(yellow, fmt.Sprintf("%v\ntrying again in %s (try %d of %d failed)",
			what.Err, what.Wait.Round(tick), what.Attempt, what.Of))
	case chat.RoundEnded:
		v.endReply()
		v.round, v.streamed = what, 0
	case chat.CallStarted:
		v.startCall(e.Call, what)
	case chat.CallProgress:
		v.progress(e.Call, what.Text)
	case chat.CallEnded:
		v.endCall(e.Call, what)
	case chat.Steered:
		v.echo(what.Text)
	case chat.NoticeDelivered:
		v.say(dim, "notice from "+what.From+": "+text.Excerpt(what.Body, 200))
	case chat.TurnEnded:
		v.endReply()
		v.endTurn(what.Outcome)
	}
}

// print adds finished lines to a section. It leaves out the blank ones that would open it.
func (v *view) print(in section, lines ...string) {
	if v.section != in {
		first := slices.IndexFunc(lines, func(line string) bool { return line != "" })
		if first < 0 {
			return
		}
		v.screen.space()
		v.section, lines = in, lines[first:]
	}
	v.screen.print(lines...)
}

// say prints text from cell itself.
func (v *view) say(s style, text string) { v.screen.print(v.lines(s, text)...) }

// sayAfter is say with a painted mark before the first line.
func (v *view) sayAfter(mark string, s style, text string) {
	lines := v.lines(s, cmp.Or(text, "\n"))
	lines[0] = mark + lines[0]
	v.screen.print(lines...)
}

func (v *view) inform(agent string, info chat.Info) {
	s := dim
	if info.Warning {
		s = yellow
	}
	if agent != "" {
		info.Text = agent + ": " + info.Text
	}
	v.say(s, info.Text)
}

// mostEchoed keeps a long paste from pushing the conversation out of sight.
const mostEchoed = 4000

// echo prints what the person sent.
func (v *view) echo(input string) {
	if v.section != atPrompt {
		v.screen.space()
	}
	v.section = atPrompt
	v.sayAfter(v.promptMark(), bold, text.Middle(v.shorten(input), mostEchoed))
}

func (v *view) reason(delta string) {
	end := strings.LastIndexByte(delta, '\n')
	if end >= 0 {
		v.reasoning.WriteString(delta[:end+1])
		v.endReasoning()
		delta = delta[end+1:]
	}
	v.reasoning.WriteString(delta)
}

func (v *view) endReasoning() {
	if v.reasoning.Len() > 0 {
		v.print(inAnswer, v.answer.Flush()...)
		v.print(inReasoning, v.lines(dim, v.reasoning.String())...)
		v.reasoning.Reset()
	}
}

func (v *view) endReply() {
	v.endReasoning()
	v.print(inAnswer, v.answer.Flush()...)
}

// unfinished returns the lines of the reply that may still change.
func (v *view) unfinished() (lines []string) {
	in := inAnswer
	lines = v.answer.Pending()
	if v.reasoning.Len() > 0 {
		in, lines = inReasoning, []string{v.paint(dim, text.Tail(v.reasoning.String(), 4096))}
	}
	if len(lines) > 0 && v.section != in && !v.screen.gap {
		return append([]string{""}, lines...)
	}
	return lines
}

func (v *view) endTurn(o chat.Outcome) {
	v.screen.space()
	v.screen.print(v.changedFiles(o.Changed, v.width())...)
	switch o.Ending {
	case chat.Cancelled:
		v.say(yellow, "[cancelled]")
	case chat.Refused:
		v.say(yellow, "[refused]")
	case chat.Failed, chat.Stalled:
		v.say(red, fmt.Sprintf("[%s] %v", o.Ending, o.Err))
		v.say(dim, "/reload continues from here")
	}
	parts := []string{seconds(o.Elapsed)}
	u := o.Usage
	if u.Input > 0 {
		parts = append(parts, text.Short(u.Input)+" in", text.Short(u.Output)+" out")
	}
	if u.CacheRate() > 0 {
		parts = append(parts, fmt.Sprintf("%.0f%% cached", u.CacheRate()))
	}
	if v.screen.dumb && v.round.Window > 0 { // it has no status line
		parts = append(parts, fmt.Sprintf("%d%% context", 100*v.round.Context/v.round.Window))
	}
	if o.Usage.Cost > 0 {
		parts = append(parts, fmt.Sprintf("$%.3f", o.Usage.Cost))
	}
	v.say(dim, joinToFit(parts, v.width()))
	v.screen.space()
	v.section, v.doing, v.streamed, v.round = atPrompt, "", 0, chat.RoundEnded{}
}

// joinToFit makes one line of the parts, or on a narrow screen as few as hold them whole.
func joinToFit(parts []string, width int) string {
	lines := parts[:1:1]
	for _, part := range parts[1:] {
		joined := lines[len(lines)-1] + " · " + part
		if utf8.RuneCountInString(joined) <= width {
			lines[len(lines)-1] = joined
		} else {
			lines = append(lines, part)
		}
	}
	return strings.Join(lines, "\n")
}

func seconds(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
