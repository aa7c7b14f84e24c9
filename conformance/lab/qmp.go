package lab

import (
	"encoding/json"
	"fmt"
	"image"
	"net"
	"os"
	"path/filepath"
	"time"
)

// QMP runs one command of QEMU's monitor and returns its result. arguments may be nil.
func (vm *VM) QMP(command string, arguments map[string]any) (json.RawMessage, error) {
	conn, err := net.Dial("unix", filepath.Join(vm.Dir, "qmp"))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(Patience)); err != nil {
		return nil, err
	}
	monitor := monitor{json.NewEncoder(conn), json.NewDecoder(conn)}
	if _, err := monitor.call("qmp_capabilities", nil); err != nil {
		return nil, err
	}
	return monitor.call(command, arguments)
}

type monitor struct {
	out *json.Encoder
	in  *json.Decoder
}

func (m monitor) call(command string, arguments map[string]any) (json.RawMessage, error) {
	request := map[string]any{"execute": command}
	if arguments != nil {
		request["arguments"] = arguments
	}
	if err := m.out.Encode(request); err != nil {
		return nil, fmt.Errorf("QMP %s: %w", command, err)
	}
	for { // past the greeting and any events
		var reply struct {
			Return json.RawMessage
			Error  *struct{ Desc string }
		}
		switch err := m.in.Decode(&reply); {
		case err != nil:
			return nil, fmt.Errorf("QMP %s: %w", command, err)
		case reply.Error != nil:
			return nil, fmt.Errorf("QMP %s: %s", command, reply.Error.Desc)
		case reply.Return != nil:
			return reply.Return, nil
		}
	}
}

// Picture returns QEMU's own picture of the screen, from `screendump`.
func (vm *VM) Picture() (image.Image, error) {
	f, err := os.CreateTemp(vm.Dir, "screen")
	if err != nil {
		return nil, err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if _, err := vm.QMP("screendump", map[string]any{"filename": f.Name()}); err != nil {
		return nil, err
	}
	return decodePPM(f)
}

// SendKeys presses each chord, such as "a" or "shift-1" in QEMU's names, without a SPICE client.
func (vm *VM) SendKeys(chords ...string) error {
	for _, chord := range chords {
		line := map[string]any{"command-line": "sendkey " + chord + " 10"}
		complaint, err := vm.QMP("human-monitor-command", line)
		if err != nil {
			return err
		}
		if string(complaint) != `""` {
			return fmt.Errorf("sendkey %s: %s", chord, complaint)
		}
	}
	return nil
}
