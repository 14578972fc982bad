package acp

import (
	"bufio"
	"fmt"
	"io"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"cell/internal/chat"
)

func TestAPickerIsWordedAsItself(t *testing.T) {
	fromCell, out := io.Pipe()
	in, toCell := io.Pipe()
	defer toCell.Close()
	c := &conversation{id: "s", conn: sdk.NewAgentSideConnection(&server{}, out, in), events: chat.NewQueue()}
	answered := make(chan chat.Answer, 1)
	choices := []chat.Choice{
		{Name: "main", Label: "The main one", Verdict: chat.Yes},
		{Name: "next", Verdict: chat.Yes},
		{Name: "none", Label: "Neither", Verdict: chat.No},
	}
	go func() {
		answered <- c.ask(t.Context(), chat.Question{Title: "Which branch?", Subject: "Two are ahead.", Choices: choices})
	}()
	lines := bufio.NewScanner(fromCell)
	expect := func(path, want string) {
		t.Helper()
		lines.Scan()
		if got := gjson.Get(lines.Text(), path).Raw; got != want {
			t.Fatalf("got %s, want %s, in %s", got, want, lines.Text())
		}
	}

	expect("params.update.[toolCallId,title,status]", `["question-1","Which branch?","pending"]`)
	expect("params.[toolCall.toolCallId,toolCall.title,options.#.name]",
		`["question-1","Which branch?",["The main one","next","Neither"]]`)
	fmt.Fprintf(toCell, `{"jsonrpc":"2.0","id":%s,"result":{"outcome":{"outcome":"selected","optionId":"next"}}}`+"\n",
		gjson.Get(lines.Text(), "id").Raw)
	expect("params.update.[toolCallId,status]", `["question-1","completed"]`)
	if got := <-answered; got != (chat.Answer{Verdict: chat.Yes, Choice: "next"}) {
		t.Errorf("the answer is %+v", got)
	}
}
