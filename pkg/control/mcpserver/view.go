package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/schema"
)

// view relates a screenshot's pixels to the guest's.
type view struct {
	display        uint8
	picture, guest image.Point
}

// displaySize is zero for a display that shows nothing.
func displaySize(ctx context.Context, client *control.Client, display uint8) (image.Point, error) {
	status, err := client.Status(ctx)
	for _, s := range status.Surfaces {
		if s.ChannelID == display && s.SurfaceID == 0 {
			return image.Pt(int(s.Width), int(s.Height)), nil
		}
	}
	return image.Point{}, err
}

// check refuses a view that positions can no longer be read against.
func (v *view) check(ctx context.Context, client *control.Client, display uint8) error {
	if v == nil {
		return errors.New("nothing was done: positions refer to the last full screenshot, so call screenshot first")
	}
	if v.display != display {
		return fmt.Errorf("nothing was done: the last full screenshot showed display %d; take one of display %d", v.display, display)
	}
	now, err := displaySize(ctx, client, display)
	if err == nil && now != v.guest {
		return errors.New("nothing was done: the screen has changed size since the last screenshot; take a new one and choose the position again")
	}
	return err
}

func along(axis string, p image.Point) float64 {
	if axis == "x" {
		return float64(p.X)
	}
	return float64(p.Y)
}

// toGuest rounds down, so that a region inside the picture stays inside the screen.
func (v *view) toGuest(n *schema.Node, x float64) float64 {
	return math.Trunc(x * along(n.Axis, v.guest) / along(n.Axis, v.picture))
}

// toPicture rounds up, so that it undoes toGuest and no length becomes 0.
func (v *view) toPicture(n *schema.Node, x float64) float64 {
	return math.Ceil(x * along(n.Axis, v.picture) / along(n.Axis, v.guest))
}

// remap replaces each position and length in a decoded value.
func remap(n *schema.Node, value any, convert func(*schema.Node, float64) float64) any {
	switch v := value.(type) {
	case float64:
		if n.Axis != "" {
			return convert(n, v)
		}
	case []any:
		for i := 0; i < len(v) && n.Items != nil; i++ {
			v[i] = remap(n.Items, v[i], convert)
		}
	case map[string]any:
		for _, f := range n.Properties {
			if item, ok := v[f.Name]; ok {
				v[f.Name] = remap(f.Value, item, convert)
			}
		}
	}
	return value
}

func hasPosition(n *schema.Node, value any) (found bool) {
	remap(n, value, func(_ *schema.Node, x float64) float64 {
		found = true
		return x
	})
	return found
}
