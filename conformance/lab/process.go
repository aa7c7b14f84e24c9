package lab

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// guardScript leads a process group and ends it when its standard input closes. Only this
// program holds the pipe's other end, so that happens however this program dies.
const guardScript = `trap '' TERM INT HUP; read _; kill -CONT 0; kill -TERM 0; sleep 2; [ -z "$1" ] || rm -rf "$1"; kill -KILL 0`

// Process is a program that, with its children, cannot outlive this one.
type Process struct {
	Started time.Time // just before the exec

	cmd, guard *exec.Cmd
	leash      io.Closer
	scratch    string
	output     output
	done       chan struct{}
	err        error
	stop       sync.Once
}

// StartProcess starts cmd. Output that cmd does not direct elsewhere is kept for [Process.Output].
func StartProcess(cmd *exec.Cmd) (*Process, error) { return startIn("", cmd) }

// startIn also removes the folder scratch when the process is stopped.
func startIn(scratch string, cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, scratch: scratch, done: make(chan struct{})}
	p.guard = exec.Command("sh", "-c", guardScript, "lab-guard", scratch)
	p.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	if p.leash, err = p.guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.guard.Start(); err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.guard.Process.Pid}
	cmd.WaitDelay = time.Second // a grandchild may keep the output pipe open
	if cmd.Stdout == nil {
		cmd.Stdout = &p.output
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.output
	}
	p.Started = time.Now()
	if err := cmd.Start(); err != nil {
		close(p.done)
		p.Stop()
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends a signal to the process alone.
func (p *Process) Signal(s os.Signal) error { return p.cmd.Process.Signal(s) }

// Done is closed once the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to exit, and returns its failure with its output.
func (p *Process) Wait() error {
	select {
	case <-p.done:
		return p.explain(p.err)
	case <-time.After(Patience):
		return p.explain(fmt.Errorf("still running after %v", Patience))
	}
}

// Output returns what the process has written so far.
func (p *Process) Output() string { return p.output.String() }

// Kill ends the process and its children at once, as a crash would.
func (p *Process) Kill() {
	p.stop.Do(p.reap)
}

// Stop asks the process and its children to end, and kills those that will not.
func (p *Process) Stop() {
	p.stop.Do(func() {
		p.signalGroup(syscall.SIGCONT)
		p.signalGroup(syscall.SIGTERM)
		select {
		case <-p.done:
		case <-time.After(5 * time.Second):
		}
		p.reap()
	})
}

func (p *Process) reap() {
	p.signalGroup(syscall.SIGKILL)
	<-p.done
	p.leash.Close()
	_ = p.guard.Wait() // killed just above
	if p.scratch != "" {
		os.RemoveAll(p.scratch)
	}
}

// signalGroup cannot hit a stranger: the group's id stays ours until the guard is reaped.
func (p *Process) signalGroup(s syscall.Signal) { _ = syscall.Kill(-p.guard.Process.Pid, s) }

// await polls check, giving up early if the process exits.
func (p *Process) await(check func() error) error { return p.explain(poll(p.done, check)) }

func (p *Process) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\n%s", err, p.Output())
}

// run runs cmd to its end and returns its standard output.
func run(cmd *exec.Cmd) ([]byte, error) {
	if err := Find(cmd.Args[0]); err != nil {
		return nil, err
	}
	var stdout bytes.Buffer
	cmd.Stdout = &stdout
	p, err := StartProcess(cmd)
	if err != nil {
		return nil, err
	}
	defer p.Stop()
	if err := p.Wait(); err != nil {
		return nil, fmt.Errorf("%s: %w", cmd.Args[0], err)
	}
	return stdout.Bytes(), nil
}

type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// Build compiles Go programs into dir, each under its package's name.
func Build(dir string, packages ...string) error {
	out, err := exec.Command("go", append([]string{"build", "-o", dir}, packages...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}
