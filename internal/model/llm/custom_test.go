package llm_test

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/model/llm/llmtest"
	"cell/internal/model/llm/responses"
)

// scriptedAs returns a Responses client that takes the scripted server for the given host.
func scriptedAs(t *testing.T, host, model string, script llmtest.Script) (llm.Client, *llmtest.Server) {
	server, err := llmtest.Start(script, llmtest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	base, _ := url.Parse(server.Base(llmtest.Responses))
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(base) }, Transport: &http.Transport{DisableKeepAlives: true},
	}
	e := endpoint(host, proxy.ServeHTTP)
	e.Model = model
	return responses.New(e), server
}

func freeFormRequest() llm.Request {
	return llm.Request{Messages: opening(), Tools: []chat.ToolSpec{{Name: "p", FreeForm: true}, {Name: "ls"}}}
}

func TestFreeFormToolIsCustomOnlyOnOpenAI(t *testing.T) {
	t.Parallel()
	const arguments = `{"input":"a \"b\"\n<c>"}`
	const custom = `[["custom","function"],["custom_tool_call","function_call"],` +
		`["custom_tool_call_output","function_call_output"]]`
	const function = `[["function","function"],["function_call","function_call"],` +
		`["function_call_output","function_call_output"]]`
	for _, c := range []struct{ host, model, want string }{
		{"api.openai.com", "gpt-5.6-sol", custom},
		{"api.openai.com", "gpt-4.1", function},
		{"gateway.test", "gpt-5.6-sol", function},
	} {
		calls := llmtest.Calls(llmtest.Call("p", arguments), llmtest.Call("ls", "{}")).Thinking("hm")
		client, server := scriptedAs(t, c.host, c.model, llmtest.Sequence(calls, llmtest.Say("ok")))
		req := freeFormRequest()
		reply := mustStream(t, client, req)
		if len(reply.Calls) != 2 || reply.Calls[0].Arguments != arguments {
			t.Fatalf("%+v: the calls are %+v", c, reply.Calls)
		}
		req.Messages = append(req.Messages, reply, result(reply.Calls[0], "done"), result(reply.Calls[1], "none"))
		mustStream(t, client, req)
		sent := server.Requests()[1]
		got := gjson.GetBytes(sent.Body, `[tools.#.type,input.#(type%"*call")#.type,input.#(type%"*output")#.type]`).Raw
		if got != c.want || !gjson.GetBytes(sent.Body, `input.#(name=="p").id`).Exists() {
			t.Errorf("%+v: sent %s", c, sent.Body)
		}
		if input := gjson.Get(sent.Messages[1].Calls[0].Arguments, "input").Str; input != "a \"b\"\n<c>" {
			t.Errorf("%+v: replayed %q", c, input)
		}
		if len(server.Violations())+len(server.Discontinuities()) > 0 {
			t.Errorf("%+v: %q %q", c, server.Violations(), server.Discontinuities())
		}
	}
}

func TestCustomCallThatWasCutOffIsDropped(t *testing.T) {
	t.Parallel()
	client, _ := scriptedAs(t, "api.openai.com", "gpt-5", llmtest.Always(llmtest.Call("p", "some text").CutOff()))
	reply, err := client.Stream(t.Context(), freeFormRequest(), ignore)
	if err != nil || reply.Stop != llm.StopLength || len(reply.Message.Calls) > 0 {
		t.Errorf("%+v, %v", reply, err)
	}
}
