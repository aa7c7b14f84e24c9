// Linuximage prints the folder of the lab's Linux guest, building it on first use, for tests
// that run the lab's scripts themselves.
package main

import (
	"fmt"
	"log"

	"github.com/spicectl/spicectl/conformance/lab"
)

func main() {
	dir, err := lab.LinuxImage()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dir)
}
