package lab

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Options describes a QEMU guest. The zero value is qxl and PS/2 on a free port, with no ticket.
type Options struct {
	VGA      string // qxl, std or virtio; none on the keys guest
	Keyboard string // ps2, virtio or usb; Linux only
	Tablet   bool   // add a USB tablet, which is an absolute pointer
	Echo     bool   // Linux: copy typed text to the serial port instead of running a shell
	Blink    bool   // Linux: show the console's blinking cursor

	Port     int  // a chosen port, as for a restart
	Unix     bool // listen on a Unix socket instead
	Password string
	TLS      *Certificates // also listen on a TLS port
	TLSOnly  bool          // with TLS: no plain port

	Spice []string // more -spice options, such as "tls-channel=main"
	Args  []string // more QEMU arguments; with -incoming or -S the guest is not waited for
}

// VM is a running QEMU.
type VM struct {
	Endpoint
	*Process
	Dir string // holds qmp, and keys or serial
}

const (
	keysReady  = "\xff"
	linuxReady = "READY\n"
)

// StartKeys boots a boot sector that records each keyboard byte, and changes the screen's
// colour on each key-down. It is ready in under a second.
func StartKeys(o Options) (*VM, error) {
	if err := Find("qemu-system-x86_64", "nasm"); err != nil {
		return nil, err
	}
	return startVM(o, []string{"keys-guest"}, "keys", keysReady)
}

// StartLinux boots Linux to a shell on its console, which takes about six seconds.
func StartLinux(o Options) (*VM, error) {
	if err := Find("qemu-system-x86_64"); err != nil {
		return nil, err
	}
	image, err := LinuxImage()
	if err != nil {
		return nil, err
	}
	return startVM(o, []string{"linux-guest", image}, "serial", linuxReady)
}

func startVM(o Options, script []string, truth, ready string) (_ *VM, err error) {
	vm := &VM{}
	if vm.Dir, err = MakeShortDir(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			os.RemoveAll(vm.Dir)
		}
	}()
	if script[0], err = unpack(vm.Dir, script[0]); err != nil {
		return nil, err
	}
	spice, err := vm.listen(o)
	if err != nil {
		return nil, err
	}
	args, env := o.devices()
	if o.Password != "" {
		secret := filepath.Join(vm.Dir, "password")
		if err := os.WriteFile(secret, []byte(o.Password), 0o600); err != nil {
			return nil, err
		}
		args = append(args, "-object", "secret,id=ticket,file="+secret)
	}
	cmd := exec.Command("sh", append(append(script, vm.Dir, spice), args...)...)
	cmd.Env = append(os.Environ(), env...)
	if vm.Process, err = startIn(vm.Dir, cmd); err != nil {
		return nil, err
	}
	err = vm.await(func() error {
		if data, _ := os.ReadFile(filepath.Join(vm.Dir, truth)); !o.paused() && !bytes.HasPrefix(data, []byte(ready)) {
			return errors.New("the guest has not booted")
		}
		_, err := vm.QMP("query-status", nil)
		return err
	})
	if err != nil {
		vm.Stop()
		return nil, err
	}
	return vm, nil
}

// listen chooses the endpoint and returns QEMU's -spice option for it.
func (vm *VM) listen(o Options) (option string, err error) {
	spice := []string{"disable-ticketing=on", "addr=127.0.0.1"}
	if vm.Password = o.Password; o.Password != "" {
		spice[0] = "password-secret=ticket"
	}
	if o.Unix {
		vm.UnixPath = filepath.Join(vm.Dir, "spice")
		spice[1] = "unix=on,addr=" + vm.UnixPath
	} else if !o.TLSOnly {
		if vm.Port = o.Port; vm.Port == 0 {
			if vm.Port, err = reservePort(); err != nil {
				return "", err
			}
		}
		spice = append(spice, fmt.Sprint("port=", vm.Port))
	}
	if o.TLS != nil {
		if vm.TLSPort, err = reservePort(); err != nil {
			return "", err
		}
		if err := o.TLS.Write(vm.Dir); err != nil {
			return "", err
		}
		spice = append(spice, fmt.Sprint("tls-port=", vm.TLSPort), "x509-dir="+vm.Dir)
	}
	return strings.Join(append(spice, o.Spice...), ","), nil
}

func (o Options) paused() bool {
	return slices.Contains(o.Args, "-incoming") || slices.Contains(o.Args, "-S")
}

// devices returns QEMU's arguments and the scripts' environment.
func (o Options) devices() (args, env []string) {
	modules := "psmouse"
	if o.Keyboard == "usb" || o.Tablet {
		modules += ",xhci-pci,usbhid,hid-generic"
		args = append(args, "-device", "qemu-xhci")
	}
	switch o.Keyboard {
	case "usb":
		args = append(args, "-device", "usb-kbd")
	case "virtio":
		modules += ",virtio_pci,virtio_input"
		args = append(args, "-device", "virtio-keyboard-pci")
	}
	if o.Tablet {
		args = append(args, "-device", "usb-tablet")
	}
	env = []string{"VGA=" + cmp.Or(o.VGA, "qxl"), "MODULES=" + modules, "SCREEN=shell", "BLINK=0"}
	if o.Echo {
		env = append(env, "SCREEN=echo")
	}
	if o.Blink {
		env = append(env, "BLINK=1")
	}
	return append(args, o.Args...), env
}

// Keys returns every AT set 1 byte that the keys guest has received.
func (vm *VM) Keys() []byte { return bytes.TrimPrefix(vm.read("keys"), []byte(keysReady)) }

// Serial returns what the Linux guest has written to /dev/ttyS0 since it booted. With
// [Options.Echo] that is the text typed.
func (vm *VM) Serial() string { return strings.TrimPrefix(string(vm.read("serial")), linuxReady) }

func (vm *VM) read(name string) []byte {
	data, _ := os.ReadFile(filepath.Join(vm.Dir, name)) // a guest of the other kind has none
	return data
}
