version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - nolintlint
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        server-knows-no-spice:
          files: ["**/pkg/control/server/**"]
          deny:
            - pkg: github.com/spicectl/spicectl/pkg/session
              desc: the socket knows no SPICE; go through control.Backend
            - pkg: github.com/spicectl/spicectl/pkg/control/driver
              desc: the socket knows no SPICE; go through control.Backend
        session-knows-no-json:
          files: ["**/pkg/session/**"]
          deny:
            - pkg: encoding/json
              desc: a session knows no JSON
            - pkg: github.com/go-json-experiment/json
              desc: a session knows no JSON
            - pkg: github.com/spicectl/spicectl/pkg/control
              desc: a session knows no control protocol
            - pkg: github.com/spicectl/spicectl/schema
              desc: a session knows no control protocol
        conformance-knows-no-control:
          files: ["**/conformance/**", "**/cmd/spicectl-conformance/**"]
          deny:
            - pkg: github.com/spicectl/spicectl/pkg/control
              desc: the suite must not share our server's misreadings
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
