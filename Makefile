MODULES := . frontends
LINT := $(CURDIR)/.tools/lint/bin/golangci-lint
TESTFLAGS ?=

.PHONY: example test install solvers tools lint fuzz bench

# Selects a plan for the running example.
example:
	go run ./cmd/coplan select examples/running/memo.json

# Tests both modules, and names what was skipped for want of a program.
test:
	go run ./internal/testreport -timeout 45m $(TESTFLAGS) -- $(MODULES)

install:
	set -e; for m in $(MODULES); do go -C $$m install ./cmd/...; done

# Installs the solvers into .tools, where the tests find them.
solvers:
	sh scripts/install-solvers.sh

# Installs everything that the tests can use.
tools: solvers
	sh scripts/install-prometheus.sh
	sh scripts/install-postgres.sh
	sh scripts/install-browser.sh

$(LINT):
	sh scripts/install-lint.sh

lint: $(LINT)
	set -e; for m in $(MODULES); do (cd $$m; go mod tidy -diff; go vet ./...; $(LINT) run ./...); done
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	go vet -tags nodlopen ./...

# Runs each fuzz test for FUZZTIME.
FUZZTIME ?= 20s
fuzz:
	set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9]*' . | while IFS=: read -r file func; do \
		go -C $$(dirname $$file) test -run '^$$' -fuzz "^$${func#func }$$" -fuzztime $(FUZZTIME) .; done

# Measures the search, and rewrites docs/benchmarks.md and its plot.
bench:
	PATH="$(CURDIR)/.tools/solvers/bin:$$PATH" go run ./tools/bench -out docs $(BENCHFLAGS)
