# One setting everywhere keeps one build cache, and makes the programs static.
export CGO_ENABLED := 0

TOOLS := $(CURDIR)/bin/tools
CONTROLLER_GEN := $(TOOLS)/controller-gen
GOLANGCI_LINT := $(TOOLS)/golangci-lint
HELM := $(TOOLS)/helm
HELM_VERSION := 4.2.0

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: demo
demo: ## Build, start a sandbox and spread a Deployment and a Job over it. Ctrl-C ends it.
	@echo "Building. The first build compiles Kubernetes and takes several minutes."
	@$(MAKE) --no-print-directory build
	@exec hack/demo.sh

.PHONY: build
build: ## Build the programs into bin/.
	go build -o bin/ ./cmd/...

.PHONY: install
install: ## Install the programs into GOBIN, by default ~/go/bin.
	go install ./cmd/...

# Each platform compiles Kubernetes anew, and so does -trimpath.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST_FLAGS ?= -trimpath

.PHONY: dist
dist: $(HELM) ## Write release archives, images and charts for PLATFORMS into dist/.
	rm -rf bin/dist dist
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build $(DIST_FLAGS) -buildvcs=true -ldflags='-s -w' -o bin/dist/$$platform/ ./cmd/... || exit; \
	done
	go run ./hack/dist -helm $(HELM) -out dist $(addprefix bin/dist/,$(PLATFORMS))

# The specs mostly wait, so two suites run at a time.
.PHONY: test
test: $(HELM) ## Run every test.
	go test ./cmd/... ./hack/... ./pkg/...
	go test -timeout 45m -p 2 ./test/...
	@$(MAKE) --no-print-directory test-gitops

# The race detector compiles everything anew, so this leaves out what links Kubernetes' servers. It needs a C compiler.
RACE_PACKAGES = $(shell go list -test -f '{{if and .ForTest (eq .ImportPath (printf "%s [%s.test]" .ForTest .ForTest))}}{{.ForTest}} {{.Deps}}{{end}}' ./cmd/... ./pkg/... | \
	awk '!/k8s.io\/kubernetes\// { print $$1 }')

.PHONY: test-race
test-race: ## Run the unit tests that do not link Kubernetes with the race detector.
	CGO_ENABLED=1 go test -race $(RACE_PACKAGES)

# go test cannot tell when files outside this module change, so it must not reuse a result.
.PHONY: test-gitops
test-gitops: $(HELM) ## Test a sandbox with Helm, kubectl and Flux's apply engine.
	go -C test/gitops test -count 1 -timeout 20m ./...

SEED ?= $(shell date +%s)
FAULTS ?= 200
FAULTS_TEST := go test -count 1 -timeout 0 -v ./test/faults -ginkgo.timeout 24h

.PHONY: test-faults
test-faults: ## Run FAULTS faults from SEED, and kill a hub of 2,000 objects ten times.
	$(FAULTS_TEST) -seed $(SEED) -faults $(FAULTS) -objects 2000 -kills 10

.PHONY: test-faults-broken
test-faults-broken: ## Show that the fault test catches a broken deletion rule.
	$(FAULTS_TEST) -broken -ginkgo.label-filter broken

FUZZ_TIME ?= 30s
FUZZ_TARGETS := works/override/FuzzImage works/override/FuzzPointer works/override/FuzzDocument kinds/lua/FuzzRoundTrip kinds/lua/FuzzResult

.PHONY: fuzz
fuzz: ## Fuzz each of the parsers for FUZZ_TIME.
	for target in $(FUZZ_TARGETS); do \
		go test ./pkg/$${target%/*} -run '^$$' -fuzz "^$${target##*/}\$$" -fuzztime $(FUZZ_TIME) || exit 1; \
	done

.PHONY: bench
bench: build ## Measure a hub with 1,000 clusters, and with 30,000 workloads. Each runs at a tenth of its size first.
	go build -o bin/ ./test/scalebench
	bin/scalebench --clusters 100 --workloads 100 --spread 100
	bin/scalebench --clusters 1000 --workloads 1000 --spread 100
	bin/scalebench --clusters 3 --workloads 3000 --spread 3 --own-policies
	bin/scalebench --clusters 3 --workloads 30000 --spread 3 --own-policies

.PHONY: bench-decisions
bench-decisions: ## Measure matching, placement and rendering at three sizes.
	go test -p 1 -run '^$$' -bench . ./pkg/scheduling/match ./pkg/scheduling/placement ./pkg/works/render

.PHONY: bench-queue
bench-queue: build ## Measure the queue with 1,500 and then 15,000 Workloads.
	hack/bench-queue.sh --backlog --workloads 1500
	hack/bench-queue.sh --backlog --workloads 15000

.PHONY: lint
lint: $(GOLANGCI_LINT) ## Check formatting, and run go vet and golangci-lint.
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "Run gofmt -w on: $$unformatted"; exit 1; }
	go vet ./...
	$(GOLANGCI_LINT) run
	cd test/gitops && go vet ./... && $(GOLANGCI_LINT) run

.PHONY: verify
verify: ## Check that generated files are current, that go.mod is tidy, and that go install works.
	hack/verify-generated.sh
	go mod tidy -diff
	go -C test/gitops mod tidy -diff
	hack/verify-gitops-module.sh
	hack/verify-install.sh

.PHONY: generate
generate: $(CONTROLLER_GEN) ## Write deep copies and CRDs from the API types.
	$(CONTROLLER_GEN) object paths=./pkg/apis/...
	$(CONTROLLER_GEN) crd output:crd:dir=artifacts/crds \
		paths='{./pkg/apis/apps/...,./pkg/apis/cluster/...,./pkg/apis/config/...,./pkg/apis/policy/...,./pkg/apis/flotilla/...,./pkg/apis/work/v1alpha2}'
	$(CONTROLLER_GEN) crd output:crd:dir=artifacts/crds/queueing paths='{./pkg/apis/external/kueue/...,./pkg/apis/external/autoscaling/...}'
	$(CONTROLLER_GEN) crd output:crd:dir=artifacts/crds/training paths=./pkg/apis/external/kubeflow/...
	$(CONTROLLER_GEN) crd output:crd:dir=pkg/server/worksapi paths=./pkg/apis/work/v1alpha1

$(CONTROLLER_GEN):
	GOBIN=$(TOOLS) go install sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0

$(GOLANGCI_LINT):
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# Compiling Helm takes minutes, so take conda-forge's build of the same version where micromamba is installed.
$(HELM):
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix $@-env --override-channels --channel conda-forge kubernetes-helm=$(HELM_VERSION)
	ln -sf helm-env/bin/helm $@
else
	GOBIN=$(TOOLS) go install helm.sh/helm/v4/cmd/helm@v$(HELM_VERSION)
endif
