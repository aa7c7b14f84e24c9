package session_test

import (
	"context"
	"fmt"

	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/input"
	"github.com/spicectl/spicectl/pkg/session/screen"
	"github.com/spicectl/spicectl/pkg/session/target"
)

func Example() {
	ctx := context.Background()
	// The built-in guest stands in for a VM. A real target is a URI or a console file.
	vm := must(guest.Start(guest.Options{Agent: true}))
	defer vm.Close()

	s := session.Start(must(target.Parse(vm.URL(), target.Overrides{})), session.Options{})
	defer s.Close()
	if err := s.Ready(ctx); err != nil {
		panic(err)
	}

	keyboard := s.Input().NewOwner()
	must(keyboard.Do(ctx, input.KeyPress(0x23))) // H, in AT set 1
	must(keyboard.Do(ctx, input.KeyPress(0x17))) // I
	fmt.Println("typed:", must(vm.WaitText(ctx, 2)))

	if err := s.SetClipboard(ctx, "Grüße"); err != nil {
		panic(err)
	}
	fmt.Println("pasted:", must(vm.Paste(ctx)))

	picture := must(s.Screen().Capture(ctx, screen.ID{}, screen.CaptureOptions{}))
	defer picture.Close() // picture.WriteTo gives the PNG file
	fmt.Printf("screen: %d×%d\n", picture.Width, picture.Height)

	// Output:
	// typed: hi
	// pasted: Grüße
	// screen: 1024×768
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
