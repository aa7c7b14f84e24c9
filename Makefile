# Needs Go, Python 3.10 or later, and a C compiler for the race detector. Tools go in .build/.
BUILD := $(CURDIR)/.build
VENV := $(BUILD)/venv/bin
PYTHON ?= python3
RYLL_VERSION := 0.3.0

export SPICECTL_BIN := $(BUILD)/spicectl
RYLL := $(BUILD)/ryll/bin/ryll
# Without a Ryll that runs, its tests skip; in CI they fail.
WITH_RYLL = SPICECTL_RYLL=$$($(RYLL) --version >/dev/null 2>&1 && echo $(RYLL))

.PHONY: build test lint test-go test-python test-dist dist bench fuzz soak clean

build:
	CGO_ENABLED=0 go build -trimpath -o $(BUILD)/ ./cmd/...

test: lint test-go test-python test-dist

lint: $(BUILD)/golangci-lint $(BUILD)/venv/ready
	go mod tidy -diff
	$(BUILD)/golangci-lint run
	cd clients/python && $(VENV)/ruff check . && $(VENV)/ruff format --check . && $(VENV)/mypy --strict

# One package at a time: an emulated guest that is starved of CPU overflows its keyboard.
test-go: build $(BUILD)/ryll/ready
	$(WITH_RYLL) go test -p 1 -race -count=1 -timeout 30m ./...
	go test -count=1 ./pkg/internal/brisk # its raw system calls are left out under -race

test-python: build $(BUILD)/venv/ready $(BUILD)/ryll/ready
	cd clients/python && $(WITH_RYLL) $(VENV)/pytest -m "not packaging"

test-dist: dist
	cd clients/python && SPICECTL_DIST=$(CURDIR)/dist $(VENV)/pytest -m packaging

dist: $(BUILD)/venv/ready
	$(VENV)/python clients/python/tools/dist.py

# BENCH="--work requests --rounds 1" picks a part; --help lists the flags.
SERVE := --headless --direct {host}:{port} --control-socket {socket}
bench: build $(BUILD)/ryll/ready
	CGO_ENABLED=0 go build -trimpath -o $(BUILD)/ ./conformance/bench/floor
	go run ./conformance/bench --floor $(BUILD)/floor --server 'spicectl=$(SPICECTL_BIN) $(SERVE)' --server 'Ryll=$(RYLL) $(SERVE)' $(BENCH)

FUZZTIME ?= 3m
fuzz:
	git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|(.*)/[^/]*:func ([A-Za-z0-9]*).*|\1 \2|' | \
	  while read -r dir name; do go test ./$$dir -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x || exit; done

SOAK ?= 20m
soak: build
	SPICECTL_SOAK=$(SOAK) go test ./cmd/internal/e2e -run '^TestSoak$$' -count=1 -timeout 0 -v

clean:
	rm -rf $(BUILD) dist

$(BUILD)/golangci-lint: .tools/go.mod
	go build -C .tools -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

$(BUILD)/venv/ready: clients/python/pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(VENV)/pip install --quiet --editable "clients/python[dev]"
	touch $@

$(BUILD)/ryll/ready:
	$(PYTHON) -m venv $(@D)
	-$(@D)/bin/pip install --quiet --only-binary :all: ryll==$(RYLL_VERSION) && touch $@
