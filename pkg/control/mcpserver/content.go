package mcpserver

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// content is a text or a picture in a tool's result.
type content struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitzero"`
	Data     []byte `json:"data,omitzero"`
	MIMEType string `json:"mimeType,omitzero"`
}

// lateContent is a transport that puts content into results on their way out. The SDK would scan a
// picture's base64 once for each layer around it, which takes many times as long as making it.
type lateContent struct {
	mcp.Transport
	mcp.Connection
	waiting sync.Map // of []content, by the call's id
}

func (l *lateContent) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	l.Connection, err = l.Transport.Connect(ctx)
	return l, err
}

// result returns what a call's handler must give the SDK.
func (l *lateContent) result(id jsonrpc.ID, parts []content, failed bool) *mcp.CallToolResult {
	l.waiting.Store(id, parts)
	return &mcp.CallToolResult{IsError: failed}
}

func (l *lateContent) Write(ctx context.Context, m jsonrpc.Message) error {
	if reply, ok := m.(*jsonrpc.Response); ok {
		if parts, ok := l.waiting.LoadAndDelete(reply.ID); ok && reply.Error == nil {
			var result map[string]any
			err := json.Unmarshal(reply.Result, &result)
			if err == nil {
				result["content"] = parts
				reply.Result, err = json.Marshal(result, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
			}
			if err != nil {
				return err
			}
		}
	}
	return l.Connection.Write(ctx, m)
}
