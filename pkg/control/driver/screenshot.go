package driver

import (
	"cmp"
	"context"
	"errors"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/dispatch"
	"github.com/spicectl/spicectl/pkg/internal/notify"
	"github.com/spicectl/spicectl/pkg/session/screen"
)

func (c *client) Screenshot(ctx context.Context, p control.ScreenshotParams) (control.ScreenshotResult, error) {
	var o screen.CaptureOptions
	if p.GetFormat() == control.ScreenshotFormatRGBA {
		o.Format = screen.RGBA
	}
	// Ryll's clients take screenshots during a paste, so this verb does not wait for input.
	pic, err := c.picture(ctx, screen.ID{Surface: p.GetSurfaceID()}, o, nil)
	if err != nil {
		return control.ScreenshotResult{}, err
	}
	return control.ScreenshotResult{Width: uint32(pic.Width), Height: uint32(pic.Height), Format: p.GetFormat()}, nil
}

var captureFormats = map[control.CaptureFormat]screen.Format{
	control.CaptureFormatPNG: screen.PNG, control.CaptureFormatJPEG: screen.JPEG, control.CaptureFormatRGBA: screen.RGBA,
}

func (c *client) Capture(ctx context.Context, p control.CaptureParams) (control.CaptureResult, error) {
	pic, err := c.picture(ctx, screen.ID{Channel: p.GetChannelID()}, screen.CaptureOptions{
		Format: captureFormats[p.GetFormat()], Region: fromRegion(p.Region),
		MaxWidth: *cmp.Or(p.MaxWidth, new(0)), MaxHeight: *cmp.Or(p.MaxHeight, new(0)), Pointer: p.GetCursor(),
	}, c.session.Input().Barrier())
	if errors.Is(err, screen.ErrOffScreen) {
		err = control.Errorf(control.ErrBadParams, "params.region: %v", err)
	}
	if err != nil {
		return control.CaptureResult{}, err
	}
	return control.CaptureResult{Width: pic.Width, Height: pic.Height, Format: p.GetFormat(), Frame: pic.Frame, Scale: pic.Scale}, nil
}

// picture takes a picture once sent, unless it is nil, is closed, and streams it as the call's
// bytes. It lets later requests go ahead only if it has to wait, so a client that does not read
// its replies cannot pile up pictures.
func (c *client) picture(ctx context.Context, id screen.ID, o screen.CaptureOptions, sent <-chan struct{}) (pic *screen.Picture, err error) {
	scr, call := c.session.Screen(), dispatch.CallOf(ctx)
	release := func() {
		if pic != nil {
			pic.Close()
		}
	}
	call.AfterReply(release)
	if sent != nil && !notify.Closed(sent) {
		if err := c.waits.admit(ctx, 0, release); err != nil {
			return nil, err
		}
		call.Detach()
		if err := await(ctx, sent); err != nil {
			return nil, err
		}
	} else if scr.Pending(id) && c.waits.admit(ctx, 0, release) == nil {
		call.Detach()
	}
	// The server does not tell a client where the client itself has put the pointer.
	if o.Pointer && c.session.Status().AbsoluteMouse {
		if at, placed := c.session.Input().Pointer(); placed {
			o.Pointer, o.PointerAt = at.Display.ID == id.Channel, &at.Point
		}
	}
	if pic, err = scr.Capture(ctx, id, o); err == nil {
		call.Stream(pic.Len(), pic)
	}
	return pic, err
}

func (c *client) WatchSurfaceChanged(emit func(control.SurfaceChangedEvent)) func() {
	return c.session.Screen().OnSurface(func(s screen.SurfaceChange) {
		emit(control.SurfaceChangedEvent{
			Change: control.SurfaceChange(s.Kind), ChannelID: s.ID.Channel, SurfaceID: s.ID.Surface,
			Width: s.Width, Height: s.Height, Frame: s.Frame,
		})
	})
}

func (c *client) WatchSurfaceDrawn(emit func(control.SurfaceDrawnEvent)) func() {
	return c.session.Screen().OnDraw(func(d screen.Draw) {
		emit(control.SurfaceDrawnEvent{
			DisplayChannelID: d.ID.Channel, SurfaceID: d.ID.Surface,
			ProducedAtSecs: c.uptime(d.At), WallclockUs: wallclock(d.At),
			Rect: []int{d.Area.Min.X, d.Area.Min.Y, d.Area.Max.X, d.Area.Max.Y},
		})
	})
}
