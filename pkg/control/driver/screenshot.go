package driver

import (
	"context"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

func (c *client) Screenshot(ctx context.Context, p control.ScreenshotParams) (control.ScreenshotResult, error) {
	var o screen.CaptureOptions
	if p.GetFormat() == control.ScreenshotFormatRGBA {
		o.Format = screen.RGBA
	}
	pic, err := c.session.Screen().Capture(ctx, screen.ID{Surface: p.GetSurfaceID()}, o)
	if err != nil {
		return control.ScreenshotResult{}, err
	}
	call := dispatch.CallOf(ctx)
	call.Stream(pic.Len(), pic)
	call.AfterReply(pic.Close)
	return control.ScreenshotResult{Width: uint32(pic.Width), Height: uint32(pic.Height), Format: p.GetFormat()}, nil
}

func (c *client) WatchSurfaceDrawn(emit func(control.SurfaceDrawnEvent)) func() {
	return c.session.Screen().OnDraw(func(d screen.Draw) {
		emit(control.SurfaceDrawnEvent{
			DisplayChannelID: d.ID.Channel, SurfaceID: d.ID.Surface,
			ProducedAtSecs: max(0, d.At.Sub(c.started).Seconds()), WallclockUs: wallclock(d.At),
			Rect: []int{d.Area.Min.X, d.Area.Min.Y, d.Area.Max.X, d.Area.Max.Y},
		})
	})
}
