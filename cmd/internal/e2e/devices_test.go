package e2e

import (
	bin "encoding/binary"
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

// evdev is the Linux guest's own account of its input devices: the kernel's events, which
// its shell copies to the serial port.
type evdev struct {
	vm   *lab.VM
	seen []string
}

const (
	evdevSize  = 24
	evdevStart = "watching-every-device..." // as long as an event
)

func watchEvdev(t *testing.T, vm *lab.VM, client *control.Client) *evdev {
	typeText(t, client, control.TypeTextParams{Text: "stty -isig; exec >/dev/ttyS0; for d in /dev/input/e*; do exec 3<$d; cat <&3 & done; " +
		"echo -n " + evdevStart + "; sleep 999\n"})
	lab.Eventually(t, func() error {
		if !strings.Contains(vm.Serial(), evdevStart) {
			return fmt.Errorf("the guest wrote %q", vm.Serial())
		}
		return nil
	})
	return &evdev{vm: vm}
}

// read returns each key, button and wheel event so far, and the pointer's place: the sum of
// its moves, or a tablet's position from 0 to 32767.
func (e *evdev) read() (events []string, at image.Point) {
	const key, relative, absolute, wheel, repeat, enter = 1, 2, 3, 8, 2, 28
	for event := range slices.Chunk([]byte(e.vm.Serial()), evdevSize) {
		if len(event) < evdevSize {
			break
		}
		kind, code, value := bin.LittleEndian.Uint16(event[16:]), bin.LittleEndian.Uint16(event[18:]), int(int32(bin.LittleEndian.Uint32(event[20:])))
		axis := map[uint16]*int{0: &at.X, 1: &at.Y}[code]
		switch {
		case kind == key && code == enter && len(events) == 0: // it ran the command
		case kind == key && value != repeat:
			events = append(events, fmt.Sprintf("%c%d", "-+"[value], code))
		case kind == relative && code == wheel:
			events = append(events, fmt.Sprintf("wheel%+d", value))
		case kind == relative && axis != nil:
			*axis += value
		case kind == absolute && axis != nil:
			*axis = value
		}
	}
	return events, at
}

func (e *evdev) expect(t *testing.T, more string) {
	t.Helper()
	e.seen = append(e.seen, strings.Fields(more)...)
	lab.Eventually(t, func() error {
		if got, _ := e.read(); !slices.Equal(got, e.seen) {
			return fmt.Errorf("the kernel reports\n%s\nwant\n%s", got, e.seen)
		}
		return nil
	})
}

func (e *evdev) expectPointer(t *testing.T, want image.Point, scale func(image.Point) image.Point) {
	t.Helper()
	lab.Eventually(t, func() error {
		if _, at := e.read(); scale(at) != want {
			return fmt.Errorf("the pointer is at %v, want %v", scale(at), want)
		}
		return nil
	})
}

// expectEveryKey presses the 105 keys by name, in the order of Linux's codes for them.
func (e *evdev) expectEveryKey(t *testing.T, client *control.Client) {
	t.Helper()
	count := 0
	for _, run := range []struct {
		code  int
		names string
	}{
		{1, "esc 1 2 3 4 5 6 7 8 9 0 minus equal backspace tab q w e r t y u i o p [ ] enter ctrl a s d f g h j k l ; ' ` shift " +
			`\ z x c v b n m , . / shift_r kp_multiply alt space caps_lock f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 num_lock scroll_lock ` +
			"kp_7 kp_8 kp_9 kp_subtract kp_4 kp_5 kp_6 kp_add kp_1 kp_2 kp_3 kp_0 kp_decimal"},
		{86, "IntlBackslash f11 f12"},
		{96, "kp_enter ctrl_r kp_divide print altgr"},
		{102, "home up page_up left right end down page_down insert delete"},
		{119, "pause"},
		{125, "super super_r menu"},
	} {
		pressKeys(t, client, run.names)
		var want string
		for i := range strings.Fields(run.names) {
			want += fmt.Sprintf("+%d -%[1]d ", run.code+i)
			count++
		}
		e.expect(t, want)
	}
	if count != 105 {
		t.Errorf("%d keys were pressed", count)
	}
}

// expectButtons clicks buttons, given in the order of Linux's codes, and turns the wheel.
func (e *evdev) expectButtons(t *testing.T, client *control.Client, buttons ...control.Button) {
	t.Helper()
	for i, button := range buttons {
		_, err := client.Click(t.Context(), control.ClickParams{Button: &button, Count: new(2)})
		lab.Check(t, err)
		e.expect(t, strings.Repeat(fmt.Sprintf("+%d -%[1]d ", 272+i), 2))
	}
	for clicks, want := range map[int]string{3: "wheel-1 wheel-1 wheel-1", -2: "wheel+1 wheel+1"} {
		_, err := client.Scroll(t.Context(), control.ScrollParams{Clicks: clicks, Modifiers: []string{"ctrl"}})
		lab.Check(t, err)
		e.expect(t, "+29 "+want+" -29")
	}
	_, err := client.MouseButton(t.Context(), control.MouseButtonParams{Button: "right", State: "down"})
	lab.Check(t, err)
	_, err = client.ReleaseAll(t.Context())
	lab.Check(t, err)
	e.expect(t, "+273 -273")
}

func TestPS2KeyboardAndMouse(t *testing.T) {
	vm := lab.Linux(t, lab.Options{Args: []string{"-machine", "vmport=off"}})
	client := drive(t, "--url", vm.URL())
	kernel := watchEvdev(t, vm, client)

	_, err := client.Click(t.Context(), control.ClickParams{X: new(10), Y: new(10)})
	lab.ExpectError(t, err, control.ErrRelativePointer, "usb-tablet")
	_, err = client.Drag(t.Context(), control.DragParams{Path: []control.Point{{X: 1, Y: 1}, {X: 9, Y: 9}}})
	lab.ExpectError(t, err, control.ErrRelativePointer, "usb-tablet")

	trips := subscribe(t, client, "input_rtt")
	var total image.Point
	for _, by := range []image.Point{{7, -3}, {-2000, 900}} {
		_, err = client.MouseMove(t.Context(), control.MouseMoveParams{DX: &by.X, DY: &by.Y})
		lab.Check(t, err)
		total = total.Add(by)
		kernel.expectPointer(t, total, func(p image.Point) image.Point { return p })
	}
	if trip := next[control.InputRTTEvent](t, trips); trip.RTTMs <= 0 || trip.WallclockUs == 0 {
		t.Errorf("input_rtt is %+v", trip)
	}
	kernel.expectButtons(t, client, "left", "right", "middle", "back", "forward")
	kernel.expectEveryKey(t, client)
}

func TestUSBKeyboardAndTablet(t *testing.T) {
	vm := lab.Linux(t, onlyKeyboard("usb", lab.Options{Tablet: true}))
	client := drive(t, "--url", vm.URL())
	kernel := watchEvdev(t, vm, client)
	picture, err := vm.Picture()
	lab.Check(t, err)
	size := picture.Bounds().Size()
	inPixels := func(p image.Point) image.Point { return image.Pt((p.X*size.X+16384)/32768, (p.Y*size.Y+16384)/32768) }

	for _, to := range []image.Point{size.Sub(image.Pt(1, 1)), {0, 0}, {333, 222}} {
		_, err = client.MouseMove(t.Context(), control.MouseMoveParams{X: &to.X, Y: &to.Y})
		lab.Check(t, err)
		kernel.expectPointer(t, to, inPixels)
	}
	_, err = client.MouseMove(t.Context(), control.MouseMoveParams{DX: new(-33)})
	lab.Check(t, err)
	kernel.expectPointer(t, image.Pt(300, 222), inPixels)

	_, err = client.Click(t.Context(), control.ClickParams{X: &size.X, Y: new(0)})
	lab.ExpectError(t, err, control.ErrBadParams, fmt.Sprintf("off the screen, which is %d×%d", size.X, size.Y))

	_, err = client.Drag(t.Context(), control.DragParams{Path: []control.Point{{X: 10, Y: 10}, {X: 500, Y: 400}}, Modifiers: []string{"shift"}})
	lab.Check(t, err)
	kernel.expect(t, "+42 +272 -272 -42")
	kernel.expectPointer(t, image.Pt(500, 400), inPixels)
	kernel.expectButtons(t, client, "left", "right", "middle") // QEMU 7.2's tablet has no more
	kernel.expectEveryKey(t, client)
}
