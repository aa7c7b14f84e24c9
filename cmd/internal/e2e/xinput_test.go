package e2e

import (
	"fmt"
	"image"
	"os/exec"
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spicectl/spicectl/conformance/lab"
	"github.com/spicectl/spicectl/pkg/control"
)

func expectText(t testing.TB, got func() string, want string) {
	t.Helper()
	lab.Eventually(t, func() error {
		if got := got(); got != want {
			return fmt.Errorf("got\n%q\nwant\n%q", got, want)
		}
		return nil
	})
}

func TestPointerInX(t *testing.T) {
	lab.Need(t, "xev", "xclip")
	for name, agent := range map[string]bool{"tablet": false, "agent": true} {
		t.Run(name, func(t *testing.T) {
			x := lab.Xspice(t, lab.XOptions{Agent: agent})
			client := drive(t, "--url", x.URL())
			ctx := t.Context()

			// The first request may find SPICE still connecting.
			for _, to := range []image.Point{{1023, 767}, {0, 0}, {700, 500}} {
				_, err := client.MouseMove(ctx, control.MouseMoveParams{X: &to.X, Y: &to.Y})
				lab.Check(t, err)
				expectText(t, func() string { at, _ := x.Pointer(); return at.String() }, to.String())
			}
			_, err := client.MouseMove(ctx, control.MouseMoveParams{DX: new(-200), DY: new(7)})
			lab.Check(t, err)
			expectText(t, func() string { at, _ := x.Pointer(); return at.String() }, "(500,507)")
			lab.Eventually(t, func() error {
				status, err := client.Status(ctx)
				if err == nil && status.AgentConnected != agent {
					err = fmt.Errorf("status is %+v", status)
				}
				return err
			})

			t.Run("buttons", func(t *testing.T) { buttonsInXev(t, x, client) })
			t.Run("selection", func(t *testing.T) { selectionInXterm(t, x, client) })
		})
	}
}

func TestPointerOnMonitorsInAnyOrder(t *testing.T) {
	x := lab.Xspice(t, lab.XOptions{Agent: true, Env: []string{"QXL_NUM_HEADS=2"}})
	client := drive(t, "--monitors", "2", x.URL())
	expectStatus(t, client, `"width":2048`)
	for _, side := range []string{"--right-of", "--left-of"} {
		_, err := x.Run("xrandr", "--output", "qxl-1", side, "qxl-0")
		lab.Check(t, err)
		for _, to := range []image.Point{{100, 200}, {1500, 300}} {
			lab.Eventually(t, func() error { // the agent takes a moment to see the new layout
				_, err := client.MouseMove(t.Context(), control.MouseMoveParams{X: &to.X, Y: &to.Y})
				lab.Check(t, err)
				if at, _ := x.Pointer(); at != to {
					return fmt.Errorf("with the second monitor %s the first, the pointer is at %v, want %v", side, at, to)
				}
				return nil
			})
		}
	}
}

func buttonsInXev(t *testing.T, x *lab.X, client *control.Client) {
	xev, err := x.Start("xev", "-event", "button", "-geometry", "300x200+600+400")
	lab.Check(t, err)
	lab.Check(t, x.WaitWindow("Event Tester"))
	press := regexp.MustCompile(`(?s)ButtonPress.*?root:\((\d+,\d+)\).*?state (\w+), button (\d+)`)
	presses := func() (all string) {
		for _, m := range press.FindAllStringSubmatch(xev.Output(), -1) {
			all += fmt.Sprintf("%s@%s/%s ", m[3], m[1], m[2])
		}
		return all
	}
	for _, button := range []control.Button{"left", "middle", "right"} {
		_, err = client.Click(t.Context(), control.ClickParams{X: new(800), Y: new(550), Button: &button, Modifiers: []string{"ctrl", "shift"}})
		lab.Check(t, err)
	}
	for _, clicks := range []int{2, -1} {
		_, err = client.Scroll(t.Context(), control.ScrollParams{X: new(810), Y: new(560), Clicks: clicks})
		lab.Check(t, err)
	}
	expectText(t, presses, "1@800,550/0x5 2@800,550/0x5 3@800,550/0x5 5@810,560/0x0 5@810,560/0x0 4@810,560/0x0 ")
}

// selectionInXterm has xterm say what it took each gesture for. Its cells are 6×13.
func selectionInXterm(t *testing.T, x *lab.X, client *control.Client) {
	typed, err := x.Terminal()
	lab.Check(t, err)
	typeText(t, client, control.TypeTextParams{Text: "alpha bravo charlie\ndelta echo\nfoxtrot golf\n"})
	expectText(t, typed, "alpha bravo charlie\ndelta echo\nfoxtrot golf\n")
	selection := func() string { text, _ := x.Run("xclip", "-o", "-selection", "primary"); return text }

	_, err = client.Click(t.Context(), control.ClickParams{X: new(3 + 8*6), Y: new(9), Count: new(2)})
	lab.Check(t, err)
	expectText(t, selection, "bravo")

	// Ten notches outlast the 250 ms in which xterm would count on from the last click.
	reset := func() {
		_, err = client.Scroll(t.Context(), control.ScrollParams{Clicks: 10})
		lab.Check(t, err)
	}
	reset()
	_, err = client.Click(t.Context(), control.ClickParams{X: new(20), Y: new(9 + 13), Count: new(3)})
	lab.Check(t, err)
	expectText(t, selection, "delta echo\n")

	reset()
	_, err = client.Drag(t.Context(), control.DragParams{Path: []control.Point{{X: 4 + 3*6, Y: 9 + 26}, {X: 4 + 10*6, Y: 9 + 26}}})
	lab.Check(t, err)
	expectText(t, selection, "trot go")
}

func TestAnAgentClicksInItsScaledPicture(t *testing.T) {
	x := lab.Xspice(t, lab.XOptions{Size: "1920x1080"})
	server := exec.Command(binary, "mcp", "--target", x.URL(), "--max-width", "960")
	agent, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(lab.Context(t), &mcp.CommandTransport{Command: server}, nil)
	lab.Check(t, err)
	defer agent.Close()
	lab.Check(t, x.ParkPointer()) // X starts it in the middle
	for _, call := range []*mcp.CallToolParams{{Name: "screenshot"}, {Name: "click", Arguments: map[string]int{"x": 480, "y": 270}}} {
		result, err := agent.CallTool(lab.Context(t), call)
		if lab.Check(t, err); result.IsError {
			t.Fatalf("%s: %+v", call.Name, result.Content[0])
		}
	}
	expectText(t, func() string { at, _ := x.Pointer(); return at.String() }, "(960,540)")
}
