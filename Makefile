# One setting everywhere keeps one build cache, and makes the programs static.
export CGO_ENABLED := 0

TOOLS := $(CURDIR)/bin/tools
CONTROLLER_GEN := $(TOOLS)/controller-gen

.PHONY: generate
generate: $(CONTROLLER_GEN) ## Write deep copies and CRDs from the API types.
	$(CONTROLLER_GEN) object paths=./pkg/apis/...
	$(CONTROLLER_GEN) crd output:crd:dir=artifacts/crds \
		paths='{./pkg/apis/cluster/...,./pkg/apis/policy/...,./pkg/apis/flotilla/...,./pkg/apis/work/v1alpha2}'
	$(CONTROLLER_GEN) crd output:crd:dir=internal/worksapi paths=./pkg/apis/work/v1alpha1

$(CONTROLLER_GEN):
	GOBIN=$(TOOLS) go install sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0
