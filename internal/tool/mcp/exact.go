package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// tap shows a caller its result as the server wrote it. The SDK decodes free-form
// JSON into float64, which turns the id 1234567890123456789 into another.
type tap struct {
	transport sdk.Transport
	sdk.Connection
	waiting sync.Map // from a request's jsonrpc.ID to its *rawResult
}

type rawResult struct {
	data atomic.Pointer[json.RawMessage]
}

type rawResultKey struct{}

// withRawResult returns a context for one request, and where its result will be.
func withRawResult(ctx context.Context) (context.Context, *rawResult) {
	raw := new(rawResult)
	return context.WithValue(ctx, rawResultKey{}, raw), raw
}

// get is empty if the SDK answered from its cache.
func (r *rawResult) get(path string) gjson.Result {
	data := r.data.Load()
	if data == nil {
		return gjson.Result{}
	}
	return gjson.GetBytes(*data, path)
}

func (t *tap) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	t.Connection, err = t.transport.Connect(ctx)
	return t, err
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	request, isRequest := message.(*jsonrpc.Request)
	raw := ctx.Value(rawResultKey{})
	if isRequest && request.IsCall() && raw != nil {
		t.waiting.Store(request.ID, raw)
	}
	return t.Connection.Write(ctx, message)
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		raw, wanted := t.waiting.LoadAndDelete(response.ID)
		if wanted {
			raw.(*rawResult).data.Store(&response.Result)
		}
	}
	return message, err
}

// decodeExactly keeps the digits of numbers. It leaves value alone unless text is JSON.
func decodeExactly(text string, value *any) bool {
	data := []byte(text)
	if !json.Valid(data) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	*value = nil
	return decoder.Decode(value) == nil
}

// restoreSchemas gives the schemas of a page of tools their digits back.
func restoreSchemas(tools []*sdk.Tool, page *rawResult) {
	schemas := map[string]string{} // by name, since the SDK drops the tools that it finds invalid
	for _, t := range slices.Backward(page.get("tools").Array()) {
		schemas[t.Get("name").Str] = t.Get("inputSchema").Raw
	}
	for _, t := range tools {
		if t != nil {
			decodeExactly(schemas[t.Name], &t.InputSchema)
		}
	}
}
