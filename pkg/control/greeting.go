package control

import (
	"fmt"
	"slices"
)

// Floor is the oldest protocol version that this package works with.
const Floor = "1.0"

// Greeting is a daemon's answer to GET /v1/hello.
type Greeting struct {
	Family           string   `json:"family"`
	Protocol         string   `json:"protocol"`
	Floor            string   `json:"floor"` // the oldest client that it serves
	SupportedMethods []string `json:"supported_methods"`
	SupportedEvents  []string `json:"supported_events"`
}

// Check returns a [VersionError] unless this package can work with the server.
func (g Greeting) Check() error {
	if g.Family == "spicectl" && atLeast(g.Protocol, Floor) && atLeast(Version, g.Floor) {
		return nil
	}
	const format = "%.32s %.16s, for peers from %.16s"
	return &VersionError{
		Client: fmt.Sprintf(format, "spicectl", Version, Floor),
		Server: fmt.Sprintf(format, g.Family, g.Protocol, g.Floor),
	}
}

// atLeast compares two versions, and is false if either is not one.
func atLeast(version, floor string) bool {
	var v, f [2]int
	_, vErr := fmt.Sscanf(version, "%d.%d", &v[0], &v[1])
	_, fErr := fmt.Sscanf(floor, "%d.%d", &f[0], &f[1])
	return vErr == nil && fErr == nil && slices.Compare(v[:], f[:]) >= 0
}
