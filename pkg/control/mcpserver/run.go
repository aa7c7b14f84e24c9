package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/pkg/control"
)

// settleLimitMs is how long an action waits for a screen that keeps changing.
const settleLimitMs = 8000

func text(format string, args ...any) content {
	return content{Type: "text", Text: fmt.Sprintf(format, args...)}
}

func (s *server) run(ctx context.Context, client *control.Client, t tool, arguments []byte) ([]content, error) {
	var params map[string]any
	if len(arguments) > 0 && json.Unmarshal(arguments, &params) != nil {
		return nil, control.Errorf(control.ErrBadParams, "the arguments must be a JSON object")
	}
	if params == nil {
		params = map[string]any{}
	}
	if s.Layout != "" && params["layout"] == nil && t.params.Properties.Get("layout") != nil {
		params["layout"] = s.Layout
	}
	channel, _ := params["channel_id"].(float64)
	display := uint8(channel)
	s.mu.Lock()
	shown := s.shown
	s.mu.Unlock()
	if hasPosition(&t.params, params) {
		if err := shown.check(ctx, client, display); err != nil {
			return nil, err
		}
		remap(&t.params, params, shown.toGuest)
	}
	if t.name == screenshot {
		return s.show(ctx, client, display, params)
	}

	var result map[string]any
	if err := client.Call(ctx, t.verb.Name, params, &result); err != nil {
		if errors.Is(err, control.ErrBadParams) && hasPosition(&t.params, params) {
			err = fmt.Errorf("%w (in the guest's own pixels; yours must lie in the %dx%d screenshot)", err, shown.picture.X, shown.picture.Y)
		}
		return nil, err
	}
	note := ""
	if hasPosition(t.verb.Result, result) {
		if shown.check(ctx, client, display) == nil {
			remap(t.verb.Result, result, shown.toPicture)
		} else {
			note = "\nThese positions are in the guest's own pixels, as there is no current screenshot. Take one before you point."
		}
	}
	reply, err := json.Marshal(result, json.Deterministic(true))
	parts := []content{text("%s%s", reply, note)}
	if err != nil || params[screenshot] != true {
		return parts, err
	}
	if shown != nil && params["channel_id"] == nil {
		display = shown.display // keys have no display of their own
	}
	settled, err := s.settle(ctx, client, display)
	if err != nil { // not an error of the call, or the model would repeat the action
		return append(parts, text("The action was done, but there is no screenshot. %s", s.explain(err))), nil
	}
	return append(parts, settled...), nil
}

// settle waits for the guest's reaction to an action, and shows the screen.
func (s *server) settle(ctx context.Context, client *control.Client, display uint8) ([]content, error) {
	var still struct {
		Changed bool `json:"changed"`
	}
	err := client.Call(ctx, "wait_still", map[string]any{"timeout_ms": settleLimitMs, "channel_id": display}, &still)
	verdict := "The screen changed, and has settled."
	switch {
	case errors.Is(err, control.ErrTimeout):
		verdict = "The screen is still changing."
	case err != nil:
		return nil, err
	case !still.Changed:
		verdict = "Nothing changed on the screen."
	}
	picture, err := s.show(ctx, client, display, map[string]any{"channel_id": display})
	return append([]content{text("%s", verdict)}, picture...), err
}

// show takes a picture. A full one becomes what positions refer to.
func (s *server) show(ctx context.Context, client *control.Client, display uint8, params map[string]any) ([]content, error) {
	verb := "capture"
	if !client.Supports(verb) {
		verb = screenshot // which cannot scale
	}
	params["format"], params["max_width"], params["max_height"] = "png", s.Fit.X, s.Fit.Y
	shot := control.CaptureResult{Scale: 1}
	if err := client.Call(ctx, verb, params, &shot); err != nil {
		return nil, err
	}
	picture := content{Type: "image", Data: shot.Data, MIMEType: "image/png"}
	if params["region"] != nil {
		return []content{picture, text("A detail, %dx%d. Positions still refer to the last full screenshot.", shot.Width, shot.Height)}, nil
	}
	size, err := displaySize(ctx, client, display)
	if err != nil {
		return nil, err
	}
	if math.Abs(float64(size.X)*shot.Scale-float64(shot.Width)) > 1 || math.Abs(float64(size.Y)*shot.Scale-float64(shot.Height)) > 1 {
		size = image.Pt(-1, -1) // it has changed already, which the next check will find
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown = &view{display, image.Pt(shot.Width, shot.Height), size}
	return []content{picture, text("The screenshot is %dx%d.", shot.Width, shot.Height)}, nil
}
