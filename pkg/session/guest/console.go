package guest

import (
	"image"
	"image/color"
	"image/draw"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"
)

const (
	cellWidth, cellHeight = 8, 16
	baseline              = 12
	tabStop               = 8

	banner = "spicectl's built-in guest. It shows what you type.\n\n"
	prompt = "> "
)

var foreground = color.RGBA{R: 0xE6, G: 0xE9, B: 0xEF, A: 0xFF}

// console is the text screen. A typed character is one draw of its cell, and like a real
// console it repaints the same pixels for a space.
type console struct {
	display *Display
	at      image.Point // the cursor, in cells
	size    image.Point
	typed   int  // cells that Backspace may take back
	lit     bool // the blinking cursor is showing
}

// Print writes text on the first display, as a program in the guest would.
func (g *Guest) Print(text string) {
	defer g.change()()
	if c := &g.console; c.display != nil {
		c.print(text)
	}
}

func (c *console) reset(d *Display) {
	size := d.screen.bounds.Size()
	*c = console{display: d, size: image.Pt(max(1, size.X/cellWidth), max(1, size.Y/cellHeight))}
	c.print(banner + prompt)
}

func (c *console) print(text string) {
	for _, char := range text {
		c.put(char)
	}
	c.typed = 0
}

func (c *console) echo(char rune) {
	if c.display == nil {
		return
	}
	if c.put(char); char == '\n' {
		c.print(prompt)
	}
}

func (c *console) put(char rune) {
	lit := c.lit
	c.light(false)
	switch char {
	case '\n':
		c.newLine()
	case '\t':
		for range tabStop - c.at.X%tabStop {
			c.write(' ')
		}
	case '\b':
		c.erase()
	default:
		c.write(char)
	}
	c.light(lit)
}

func (c *console) write(char rune) {
	c.paint(char, Background)
	c.typed++
	if c.at.X++; c.at.X == c.size.X {
		c.newLine()
	}
}

func (c *console) erase() {
	if c.typed == 0 || c.at == (image.Point{}) {
		return
	}
	c.typed--
	if c.at.X--; c.at.X < 0 {
		c.at = image.Pt(c.size.X-1, c.at.Y-1)
	}
	c.paint(' ', Background)
}

func (c *console) newLine() {
	c.at.X = 0
	if c.at.Y+1 < c.size.Y {
		c.at.Y++
		return
	}
	c.display.scroll(cellHeight, min(c.size.Y*cellHeight, c.display.screen.bounds.Dy()))
}

func (c *console) blink() { c.light(!c.lit) }

func (c *console) light(lit bool) {
	switch {
	case lit && !c.lit:
		c.paint(' ', foreground)
	case c.lit && !lit:
		c.paint(' ', Background)
	}
	c.lit = lit
}

// paint draws the cell under the cursor.
func (c *console) paint(char rune, background color.RGBA) {
	cell := image.NewRGBA(image.Rect(0, 0, cellWidth, cellHeight))
	draw.Draw(cell, cell.Rect, image.NewUniform(background), image.Point{}, draw.Src)
	pen := font.Drawer{Dst: cell, Src: image.NewUniform(foreground), Face: inconsolata.Regular8x16, Dot: fixed.P(0, baseline)}
	pen.DrawString(string(char))
	c.display.draw(image.Pt(c.at.X*cellWidth, c.at.Y*cellHeight), cell)
}
