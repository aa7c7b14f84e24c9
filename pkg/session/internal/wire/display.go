package wire

import (
	"fmt"
	"image"
)

// Messages from the server on a display channel.
const (
	DisplayMode             = 101
	DisplayMark             = 102
	DisplayReset            = 103
	DisplayCopyBits         = 104
	DisplayInvalList        = 105
	DisplayInvalAllPixmaps  = 106
	DisplayInvalPalette     = 107
	DisplayInvalAllPalettes = 108
	DisplayStreamCreate     = 122
	DisplayStreamData       = 123
	DisplayStreamClip       = 124
	DisplayStreamDestroy    = 125
	DisplayStreamDestroyAll = 126
	DisplayDrawFill         = 302
	DisplayDrawOpaque       = 303
	DisplayDrawCopy         = 304
	DisplayDrawBlend        = 305
	DisplayDrawBlackness    = 306
	DisplayDrawWhiteness    = 307
	DisplayDrawInvers       = 308
	DisplayDrawRop3         = 309
	DisplayDrawStroke       = 310
	DisplayDrawText         = 311
	DisplayDrawTransparent  = 312
	DisplayDrawAlphaBlend   = 313
	DisplaySurfaceCreate    = 314
	DisplaySurfaceDestroy   = 315
	DisplayStreamDataSized  = 316
	DisplayMonitorsConfig   = 317
	DisplayDrawComposite    = 318
	DisplayStreamReport     = 319
	DisplayGLScanout        = 320
	DisplayGLDraw           = 321
	DisplayQuality          = 322
)

// Messages from the client on a display channel.
const (
	DisplayInit                 = 101
	DisplayReportStream         = 102
	DisplayPreferredCompression = 103
)

// Capabilities of a display channel.
const (
	DisplayCapSizedStream     = 0
	DisplayCapMonitorsConfig  = 1
	DisplayCapStreamReport    = 4
	DisplayCapLZ4             = 5
	DisplayCapPrefCompression = 6
	DisplayCapMultiCodec      = 8
	DisplayCapMJPEG           = 9
)

var displayNames = map[uint16]string{
	MsgWaitForChannels: "WAIT_FOR_CHANNELS", DisplayMode: "MODE", DisplayMark: "MARK", DisplayReset: "RESET",
	DisplayCopyBits: "COPY_BITS", DisplayInvalList: "INVAL_LIST", DisplayInvalAllPixmaps: "INVAL_ALL_PIXMAPS",
	DisplayInvalPalette: "INVAL_PALETTE", DisplayInvalAllPalettes: "INVAL_ALL_PALETTES",
	DisplayStreamCreate: "STREAM_CREATE", DisplayStreamData: "STREAM_DATA", DisplayStreamClip: "STREAM_CLIP",
	DisplayStreamDestroy: "STREAM_DESTROY", DisplayStreamDestroyAll: "STREAM_DESTROY_ALL",
	DisplayDrawFill: "DRAW_FILL", DisplayDrawOpaque: "DRAW_OPAQUE", DisplayDrawCopy: "DRAW_COPY",
	DisplayDrawBlend: "DRAW_BLEND", DisplayDrawBlackness: "DRAW_BLACKNESS", DisplayDrawWhiteness: "DRAW_WHITENESS",
	DisplayDrawInvers: "DRAW_INVERS", DisplayDrawRop3: "DRAW_ROP3", DisplayDrawStroke: "DRAW_STROKE",
	DisplayDrawText: "DRAW_TEXT", DisplayDrawTransparent: "DRAW_TRANSPARENT", DisplayDrawAlphaBlend: "DRAW_ALPHA_BLEND",
	DisplaySurfaceCreate: "SURFACE_CREATE", DisplaySurfaceDestroy: "SURFACE_DESTROY",
	DisplayStreamDataSized: "STREAM_DATA_SIZED", DisplayMonitorsConfig: "MONITORS_CONFIG",
	DisplayDrawComposite: "DRAW_COMPOSITE", DisplayStreamReport: "STREAM_ACTIVATE_REPORT",
	DisplayGLScanout: "GL_SCANOUT_UNIX", DisplayGLDraw: "GL_DRAW", DisplayQuality: "QUALITY_INDICATOR",
}

// DisplayName names a server's display message as spice.proto does.
func DisplayName(kind uint16) string { return nameIn(displayNames, kind) }

func nameIn(names map[uint16]string, kind uint16) string {
	if name, ok := names[kind]; ok {
		return name
	}
	return fmt.Sprintf("message %d", kind)
}

// Compression is what a client may ask the server to compress images with.
type Compression uint8

// The compressions. Zero is none of them.
const (
	CompressionOff Compression = iota + 1
	CompressionAutoGLZ
	CompressionAutoLZ
	CompressionQUIC
	CompressionGLZ
	CompressionLZ
	CompressionLZ4
)

// The pixel formats of surfaces.
const (
	SurfaceA1   = 1
	SurfaceA8   = 8
	Surface555  = 16
	Surface565  = 80
	SurfaceXRGB = 32
	SurfaceARGB = 96
)

// Single values of other fields.
const (
	SurfacePrimary = 1 // a flag of SURFACE_CREATE
	StreamTopDown  = 1 // a flag of STREAM_CREATE
	VideoMJPEG     = 1 // a codec of STREAM_CREATE
	ResourcePixmap = 1 // a kind of entry in INVAL_LIST
)

// Point reads two 32-bit coordinates.
func (r *Reader) Point() image.Point { return image.Pt(int(r.I32()), int(r.I32())) }

// Rect reads a rectangle. One whose corners are the wrong way round is empty.
func (r *Reader) Rect() image.Rectangle {
	top, left, bottom, right := int(r.I32()), int(r.I32()), int(r.I32()), int(r.I32())
	return image.Rectangle{Min: image.Pt(left, top), Max: image.Pt(right, bottom)}
}

// Point appends two 32-bit coordinates.
func (b Body) Point(p image.Point) Body { return b.I32(int32(p.X)).I32(int32(p.Y)) }

// Rect appends a rectangle.
func (b Body) Rect(r image.Rectangle) Body {
	return b.I32(int32(r.Min.Y)).I32(int32(r.Min.X)).I32(int32(r.Max.Y)).I32(int32(r.Max.X))
}

// Clip limits a drawing to the union of Rects, if it is On. An empty list then draws nothing.
type Clip struct {
	On    bool
	Rects []image.Rectangle
}

// Read fills c, reusing its list.
func (c *Clip) Read(r *Reader) {
	kind := r.U8()
	c.On, c.Rects = kind == 1, c.Rects[:0]
	if kind > 1 {
		r.Fail(Malformed("clip type %d", kind))
	}
	if c.On {
		for range r.items(int(r.U32()), 16) {
			c.Rects = append(c.Rects, r.Rect())
		}
	}
}

// items returns n if the rest of the body can hold n items of a size, and else fails.
func (r *Reader) items(n, size int) int {
	if n*size > r.Len() {
		r.Fail(Malformed("truncated: %d items of %d bytes in the last %d bytes", n, size, r.Len()))
		return 0
	}
	return n
}
