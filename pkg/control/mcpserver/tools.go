package mcpserver

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spicectl/spicectl/schema"
)

// screenshot names both the one tool that returns a picture, and the flag by which an
// action asks for one.
const screenshot = "screenshot"

// tool is a verb as a model sees it.
type tool struct {
	name, description string
	verb              *schema.Verb
	params            schema.Node
}

// tools leaves out the connection's verbs, and those whose end is an event, which a model
// cannot receive. The verbs that return pictures become one.
func tools(p *schema.Protocol, has func(verb string) bool) []tool {
	picture := "capture"
	if !has(picture) {
		picture = screenshot
	}
	var all []tool
	for _, v := range p.Verbs {
		t := tool{name: v.Name, description: v.Description, verb: v, params: *v.Params}
		switch {
		case v.Name == picture:
			t.name = screenshot
			t.description = "Shows the screen, scaled down to suit you. Positions in every tool refer to the last full " +
				"screenshot. A region shows a part in more detail, and leaves positions as they were."
			t.params.Properties = slices.DeleteFunc(slices.Clone(v.Params.Properties), func(f schema.Member[*schema.Node]) bool {
				return slices.Contains([]string{"format", "max_width", "max_height", "surface_id"}, f.Name)
			})
		case !has(v.Name), v.Effect == schema.Connection, v.Outcome != nil, v.Result.Payload() != "":
			continue
		case v.Effect == schema.Input && has("wait_still"):
			t.params.Properties = append(slices.Clone(v.Params.Properties), schema.Member[*schema.Node]{
				Name: screenshot, Value: &schema.Node{
					Type:        schema.Types{"boolean"},
					Description: "Wait for the screen to settle afterwards, and return it. The reply says if nothing changed.",
				},
			})
		}
		all = append(all, t)
	}
	return all
}

// reword fits the schemas' prose to the tools.
var reword = strings.NewReplacer("guest pixels", "pixels of the last full screenshot", "`capture`", "`screenshot`")

func (t tool) definition() *mcp.Tool {
	t.params.Walk("", func(_ string, n *schema.Node) {
		// An optional param can simply be left out, and some model APIs refuse a list of types.
		n.Type = slices.DeleteFunc(slices.Clone(n.Type), func(kind string) bool { return kind == "null" })
		n.Enum = slices.DeleteFunc(n.Enum, func(v any) bool { return v == nil })
		n.Errors, n.Levels = nil, nil
		n.Description = reword.Replace(n.Description)
	})
	input, _ := json.Marshal(&t.params) // it was read from JSON
	return &mcp.Tool{
		Name: t.name, Description: reword.Replace(t.description), InputSchema: jsontext.Value(input),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.verb.Effect == schema.Reads},
	}
}
