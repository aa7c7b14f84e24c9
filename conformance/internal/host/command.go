package host

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// killAfter is how long a server has to obey SIGTERM.
const killAfter = 3 * time.Second

// Command returns the Server that runs a program, in a process group that ends with it.
func Command(args []string) (Server, error) {
	line := strings.Join(args, " ")
	if !strings.Contains(line, "{socket}") {
		return nil, errors.New("the command needs {socket}, where the path of its control socket goes")
	}
	if !strings.Contains(line, "{port}") && !strings.Contains(line, "{vv}") {
		return nil, errors.New("the command needs {host} and {port}, or {vv}, to reach the suite's guest")
	}
	if _, err := exec.LookPath(args[0]); err != nil {
		return nil, fmt.Errorf("cannot launch the server: %w", err)
	}
	return func(ctx context.Context, env Env) error {
		places := strings.NewReplacer("{socket}", env.Socket, "{host}", env.Host, "{port}", strconv.Itoa(env.Port), "{vv}", env.VV)
		cmd := exec.CommandContext(ctx, args[0])
		for _, arg := range args[1:] {
			cmd.Args = append(cmd.Args, places.Replace(arg))
		}
		cmd.Stdout, cmd.Stderr = env.Log, env.Log
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
		cmd.WaitDelay = killAfter
		if err := cmd.Start(); err != nil {
			return err
		}
		err := cmd.Wait()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails when, as usual, no child is left
		if cmd.ProcessState.Success() {
			return nil
		}
		return err
	}, nil
}
