// Package control is the control protocol in Go: its types and errors, and a [Client] that
// works the same over every [Transport]. [Dial] reaches any 1.x server on its control socket.
//
// The types and verbs are generated from the schemas. The package knows no SPICE.
package control
