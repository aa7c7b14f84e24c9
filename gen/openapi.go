package main

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/schema"
)

type object = map[string]any

// openAPI describes the HTTP face: the fixed routes of the template, and one for each verb.
func openAPI(m *model) ([]byte, error) {
	text, err := render("openapi.json.tmpl", nil, m)
	if err != nil {
		return nil, err
	}
	var doc object
	if err := json.Unmarshal(text, &doc); err != nil {
		return nil, err
	}
	paths, schemas := doc["paths"].(object), doc["components"].(object)["schemas"].(object)
	for _, v := range m.Verbs {
		if v.Effect != schema.Connection {
			paths["/v1/"+v.Name] = object{"post": operation(m, v)}
		}
	}
	for _, e := range m.Events {
		data := *e.Data
		data.Description = e.Description
		schemas[camel(e.Name)+"Event"] = &data
	}
	return indented(doc)
}

func operation(m *model, v *schema.Verb) object {
	content := func(s any) object { return object{"application/json": object{"schema": s}} }
	failure := content(object{"$ref": "#/components/schemas/Error"})
	responses := object{
		"200":     object{"description": "The result.", "content": content(v.Result)},
		"default": object{"$ref": "#/components/responses/Error"},
	}
	reasons := map[int][]string{}
	for _, e := range v.Errors {
		status := m.Codes.Get(e.Name).Status
		reasons[status] = append(reasons[status], "`"+e.Name+"`: "+e.Value)
	}
	for status, lines := range reasons {
		responses[strconv.Itoa(status)] = object{"description": strings.Join(lines, " "), "content": failure}
	}
	description := v.Description
	if v.Outcome != nil {
		description += " Over HTTP the reply waits for that event, and a failure is the error `" + v.Outcome.Failure + "`."
	}
	return object{
		"operationId": v.Name, "description": description, "tags": []schema.Effect{v.Effect}, "responses": responses,
		"requestBody": object{"required": len(v.Params.Required) > 0, "content": content(v.Params)},
	}
}
