MODULES := . frontends
LINT := $(CURDIR)/.tools/lint/bin/golangci-lint
# Tools that are built from source go here, and stay out of go.mod.
GOTOOLS := $(CURDIR)/.tools/go/bin
TESTFLAGS ?=
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: example test golden install dist solvers tools lint api fuzz bench

# Selects a plan for the running example.
example:
	go run ./cmd/coplan select examples/running/memo.json

# Tests both modules, and names what was skipped for want of a program.
test: $(GOTOOLS)/gotestsum
	status=0; for m in $(MODULES); do \
		(cd $$m; $< --format-hide-empty-pkg -- -timeout 45m $(TESTFLAGS) ./...) || status=1; done; exit $$status

# Rewrites the golden files of both modules. Read the diff.
golden:
	set -e; for dir in $$(git grep -l '/internal/golden"' -- '*_test.go' | xargs -n1 dirname | sort -u); do \
		go -C $$dir test . -update; done

$(GOTOOLS)/gotestsum:
	GOBIN=$(GOTOOLS) go install gotest.tools/gotestsum@v1.13.0

install:
	set -e; for m in $(MODULES); do go -C $$m install ./cmd/...; done

# Builds archives of the three commands, with checksums, in dist/.
dist:
	sh scripts/dist.sh dist $(PLATFORMS)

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

# Compares the exported API with the last release's.
api: $(GOTOOLS)/apidiff
	sh scripts/check-api.sh $<

$(GOTOOLS)/apidiff:
	GOBIN=$(GOTOOLS) go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f

# Runs each fuzz test for FUZZTIME.
FUZZTIME ?= 20s
fuzz:
	set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9]*' . | while IFS=: read -r file func; do \
		go -C $$(dirname $$file) test -run '^$$' -fuzz "^$${func#func }$$" -fuzztime $(FUZZTIME) .; done

# Measures the search, and rewrites docs/benchmarks.md, its plot and the README's table.
bench:
	PATH="$(CURDIR)/.tools/solvers/bin:$$PATH" go run ./tools/bench
