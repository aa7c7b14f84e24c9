// Package e2e holds only tests: those of the built program, most against real servers.
package e2e
