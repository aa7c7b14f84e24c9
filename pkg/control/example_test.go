package control_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/inproc"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	g, err := guest.Start(guest.Options{}) // stands in for a VM
	check(err)
	defer g.Close()
	console, err := target.Parse(g.URL(), target.Overrides{})
	check(err)

	// control.Dial and httpclient.Dial give the same client for a running daemon.
	vm, err := inproc.Dial(ctx, console, inproc.Options{})
	check(err)
	defer vm.Close()

	_, err = vm.TypeText(ctx, control.TypeTextParams{Text: "hello\n"})
	check(err)
	still, err := vm.WaitStill(ctx, control.WaitStillParams{QuietMs: new(100)})
	check(err)
	shot, err := vm.Screenshot(ctx, control.ScreenshotParams{})
	check(err)
	fmt.Println(still.Changed, shot.Width, shot.Height, shot.Format)

	_, err = vm.Press(ctx, control.PressParams{Keys: "ctrl+entre"})
	fmt.Println(errors.Is(err, control.ErrUnknownKey))

	events, err := vm.Subscribe(ctx, control.EventAgentConnected)
	check(err)
	defer events.Close()
	g.AttachAgent()
	event, err := events.Next(ctx)
	check(err)
	fmt.Printf("%#v\n", event)
	// Output:
	// true 1024 768 png
	// true
	// control.AgentConnectedEvent{Connected:true}
}
