// Package demo shows the whole product with nothing installed: the built-in guest, a session
// behind a real control socket, and a client. It knows only what those export.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/spicectl/spicectl/pkg/control"
	"github.com/spicectl/spicectl/pkg/control/driver"
	"github.com/spicectl/spicectl/pkg/control/server"
	"github.com/spicectl/spicectl/pkg/session"
	"github.com/spicectl/spicectl/pkg/session/guest"
	"github.com/spicectl/spicectl/pkg/session/target"
)

// Greeting is what the demo types.
const Greeting = "Hello from spicectl!"

// Run writes the exchange to out, and saves a screenshot at the path output.
func Run(ctx context.Context, out io.Writer, output string) error {
	g, err := guest.Start(guest.Options{Width: 640, Height: 200})
	if err != nil {
		return err
	}
	defer g.Close()

	// macOS's own temporary folder leaves little room for a socket's name.
	dir, err := os.MkdirTemp("/tmp", "spicectl-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "control")
	listener, err := server.Listen(socket)
	if err != nil {
		return err
	}

	s := session.Start(&target.Target{Host: "127.0.0.1", Port: g.Port()}, session.Options{})
	defer s.Close()
	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	serving.Go(func() { server.Serve(ctx, listener, driver.New(s, driver.Options{}), slog.New(slog.DiscardHandler)) })
	fmt.Fprintf(out, "The built-in guest is at %s, and its control socket is %s.\n\n", g.URL(), socket)

	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	shot, err := drive(ctx, &transcript{Conn: conn, out: out})
	if err != nil {
		return err
	}
	if err := os.WriteFile(output, shot.Data, 0o666); err != nil {
		return fmt.Errorf("cannot save the screenshot: %w", err)
	}
	fmt.Fprintf(out, "\nThe guest read %q. Its %d×%d screen is in %s.\n", g.Text(), shot.Width, shot.Height, output)
	return nil
}

func drive(ctx context.Context, conn net.Conn) (shot control.ScreenshotResult, err error) {
	vm, err := control.Handshake(ctx, conn)
	if err != nil {
		return shot, err
	}
	defer vm.Close()
	if _, err := vm.TypeText(ctx, control.TypeTextParams{Text: Greeting}); err != nil {
		return shot, err
	}
	if _, err := vm.WaitStill(ctx, control.WaitStillParams{}); err != nil {
		return shot, err
	}
	return vm.Screenshot(ctx, control.ScreenshotParams{})
}
