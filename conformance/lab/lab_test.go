package lab_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"image"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/spicectl/spicectl/conformance/lab"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestKeysGuestWithTLSAndATicket(t *testing.T) {
	certs := lab.TLS(t, "vm.test", "127.0.0.1")
	vm := lab.Keys(t, lab.Options{VGA: "std", Password: "a,b c", TLS: certs})
	lab.Check(t, vm.SendKeys("a", "left"))
	vm.ExpectKeys(t, 0x1E, 0x9E, 0xE0, 0x4B, 0xE0, 0xCB)

	lab.Need(t, "spicy-screenshot")
	lab.ExpectPicture(t, vm.Picture, func() (image.Image, error) {
		return lab.SpicyScreenshot("spice://"+vm.Addr(), "--password=a,b c")
	})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certs.CA)
	conn, err := tls.Dial("tcp", fmt.Sprint("127.0.0.1:", vm.TLSPort), &tls.Config{RootCAs: roots})
	lab.Check(t, err)
	conn.Close()
	if _, err := vm.QMP("no-such-command", nil); err == nil {
		t.Error("an unknown QMP command succeeded")
	}
	vm.Stop()
	if _, err := os.Stat(vm.Dir); err == nil {
		t.Error("the guest's folder was left behind")
	}
}

func TestLinuxGuestEchoes(t *testing.T) {
	vm := lab.Linux(t, lab.Options{Echo: true, Keyboard: "virtio", Unix: true})
	lab.Check(t, vm.SendKeys("h", "shift-i", "ret"))
	vm.ExpectSerial(t, "hI\n")
}

func TestXspiceTruths(t *testing.T) {
	x := lab.Xspice(t, lab.XOptions{Size: "800x600", Agent: true})
	typed, err := x.Terminal()
	lab.Check(t, err)
	_, err = x.Run("xdotool", "type", "hello")
	lab.Check(t, err)
	lab.Check(t, x.Copy("copied"))
	lab.Check(t, x.ParkPointer())
	lab.Eventually(t, func() error {
		text, _ := x.Clipboard()
		at, _ := x.Pointer()
		if got := fmt.Sprint(typed(), " ", text, " ", at); got != "hello copied (799,599)" {
			return fmt.Errorf("got %q", got)
		}
		return nil
	})
	lab.Need(t, "spicy-screenshot")
	lab.ExpectPicture(t, x.Picture, func() (image.Image, error) { return lab.SpicyScreenshot(x.URL()) },
		image.Rect(784, 584, 800, 600))
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	lab.Need(t, "qemu-system-x86_64", "nasm")
	_, err := lab.StartKeys(lab.Options{Args: []string{"-device", "teapot"}})
	if err == nil || !strings.Contains(err.Error(), "teapot") {
		t.Fatalf("got %v, want QEMU's complaint", err)
	}
}

func TestDiffSaysWhere(t *testing.T) {
	a, b := image.NewRGBA(image.Rect(0, 0, 9, 9)), image.NewRGBA(image.Rect(0, 0, 9, 9))
	b.Pix[b.PixOffset(2, 3)], b.Pix[b.PixOffset(5, 7)+1] = 7, 40
	if err := lab.Diff(a, b); err == nil || !strings.HasPrefix(err.Error(), "2 pixels differ within (2,3)-(6,8), by up to 40") {
		t.Errorf("got %v", err)
	}
	if err := lab.Diff(a, b, image.Rect(2, 3, 6, 8)); err != nil {
		t.Errorf("inside an ignored area: %v", err)
	}
	if lab.Diff(a, a.SubImage(image.Rect(0, 0, 9, 8))) == nil {
		t.Error("two sizes compare equal")
	}
}
