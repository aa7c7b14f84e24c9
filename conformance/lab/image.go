package lab

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// LinuxImage returns the folder of the Linux guest's kernel and initrd, building it on first
// use. It is spicectl/linux-HASH in the user's cache folder, where HASH starts the SHA-256 of
// the script that builds it.
func LinuxImage() (string, error) {
	recipe, err := scripts.ReadFile("scripts/linux-image")
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	image := filepath.Join(cache, "spicectl", fmt.Sprintf("linux-%.6x", sha256.Sum256(recipe)))
	if err := os.MkdirAll(filepath.Dir(image), 0o755); err != nil {
		return "", err
	}
	held, err := lock(image+".lock", syscall.LOCK_EX)
	if err != nil {
		return "", err
	}
	defer held.Close()
	if _, err := os.Stat(image); err == nil {
		return image, nil
	}
	if err := Find("apt-get", "dpkg", "depmod", "cpio", "xz"); err != nil {
		return "", err
	}
	// The rename keeps an interrupted build from passing for a finished one.
	partial := image + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	p, err := StartProcess(exec.Command("sh", "-c", string(recipe), "linux-image", partial))
	if err != nil {
		return "", err
	}
	defer p.Stop()
	<-p.Done() // a download takes as long as it takes
	if err := p.Wait(); err != nil {
		return "", fmt.Errorf("building the Linux guest: %w", err)
	}
	return image, os.Rename(partial, image)
}

// lock takes a lock among processes that lasts until the file is closed or its holder dies.
func lock(path string, how int) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o644)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), how); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
