package main

import (
	"fmt"
	"slices"

	"github.com/spicectl/spicectl/schema"
)

// pyMethod is one method of a client class.
type pyMethod struct {
	*schema.Verb
	Method, Def, Await string
	Arguments          []string
	Returns, Note      string
	// The body is: return self.Via("verb", Before..., {params}).
	Via, Before string
}

func pyMethods(m *model, async bool) []pyMethod {
	var methods []pyMethod
	for _, v := range m.Verbs {
		p := pyMethod{Verb: v, Method: pyName(v.Name), Def: "def", Arguments: pyArguments(v.Params), Returns: "None", Via: "_call"}
		if async {
			p.Def, p.Await = "async def", "await "
		}
		if v.Waits {
			p.Via = "_call_and_wait"
		}
		if p.Before = "nothing"; len(v.Result.Properties) > 0 {
			p.Returns, p.Before = pyClass(v.Name+"_result"), "_read_"+v.Name+"_result"
		}
		if v.Outcome == nil {
			methods = append(methods, p)
			continue
		}
		start := p
		start.Method, start.Returns, start.Via, start.Before = "start_"+v.Name, "int", "_start", ""
		start.Note = "This method returns at once, with the `request_id` that those events carry."
		p.Returns, p.Via = pyClass(v.Outcome.Success+"_event"), "_finish"
		p.Before = fmt.Sprintf("%s, %s", p.Returns, pyClass(v.Outcome.Failure+"_event"))
		p.Note = fmt.Sprintf("This method waits for that event, and raises a failure as `%s`. `%s` does not wait.",
			pyErrorClass(v.Outcome.Failure), start.Method)
		methods = append(methods, p, start)
	}
	return methods
}

// pyArguments lets required params and a leading position go without their names, as in click(10, 20).
func pyArguments(params *schema.Node) []string {
	arguments := []string{"self"}
	for i, p := range requiredFirst(params) {
		argument := pyName(p.Name) + ": " + pyHint(p.Value, true, false)
		if !params.Requires(p.Name) {
			argument += " = None"
			if (p.Value.Axis == "" || i > len(params.Required)+1) && !slices.Contains(arguments, "*") {
				arguments = append(arguments, "*")
			}
		}
		arguments = append(arguments, argument)
	}
	return arguments
}
