// Command floor is a plain Go server that does next to nothing, for the benchmark to time beside the
// real ones. It knows nothing of the project.
//
//	floor SOCKET          sends each line back
//	floor SOCKET PORT     also passes on what comes from a loopback port
//	floor SOCKET 0 BYTES  also holds a surface of that size, and has collected its garbage
package main

import (
	"bytes"
	"io"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
)

func main() {
	args := slices.Concat(os.Args, []string{"0", "0"})
	if size, _ := strconv.Atoi(args[3]); size > 0 {
		defer runtime.KeepAlive(bytes.Repeat([]byte{1}, size))
		debug.FreeOSMemory()
	}
	client := must(must(net.Listen("unix", args[1])).Accept())
	if args[2] != "0" {
		go pass(client, must(net.Dial("tcp", "127.0.0.1:"+args[2])))
	}
	pass(client, client)
}

// pass is io.Copy without the splice, which no server that reads its input could use.
func pass(to io.Writer, from io.Reader) {
	_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
