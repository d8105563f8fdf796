# Everything here needs only Go, Git and make, but for `web` Node.js 20.19 and for
# `race` a C compiler. Tools are built into bin/ from the modules under hack/tools,
# and again only when their module changes.

export CGO_ENABLED := 0

SITES ?= 1000
SHAPE ?= upf
UPGRADES ?= 1
VERSION ?= $(shell awk '$$1 == "appVersion:" { print $$2 }' charts/sluice/Chart.yaml)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
RELEASE_FLAGS ?= -trimpath

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

# Tests run in their own folders, so these paths must be absolute.
ifneq ($(SLUICE_CORPUS),)
override SLUICE_CORPUS := $(if $(filter /%,$(SLUICE_CORPUS)),,$(CURDIR)/)$(SLUICE_CORPUS)
export SLUICE_CORPUS
endif

ifeq ($(KUBEBUILDER_ASSETS),)
CLUSTER := bin/kube-apiserver bin/etcd
KUBECTL := bin/kubectl
else
override KUBEBUILDER_ASSETS := $(if $(filter /%,$(KUBEBUILDER_ASSETS)),,$(CURDIR)/)$(KUBEBUILDER_ASSETS)
export KUBEBUILDER_ASSETS
KUBECTL := $(shell test -x "$(KUBEBUILDER_ASSETS)/kubectl" || echo bin/kubectl)
endif

# What `make race` runs: these packages, and tests that between them start every
# worker, cache and server of the manager.
CONCURRENT := lru change/compare report/diff remote/access remote/git remote/registry store kube/conditions kube/requeue \
	sync/hydrate sync/courier endpoint/notify endpoint/receiver endpoint/serve cli/ui
RACING := RolloutTakesOnePush|EachWaveIsOnePush|ChartValuesAreLayered|OverlayFollowsItsBase|SetResolvesAnImageOnce|$\
	PeopleHearOf|HealthArrivesBy|PushWebhook|KindIsFollowed|EditSurvivesMany|NewChartArrives|DiffGroups|ExplainFollows|OfflinePlanHas|LostRepliesGive|$\
	FailingRegistryHolds

# The detector needs cgo, and so a second build of all dependencies. Its reports need no DWARF.
RACE_FLAGS := -race -gcflags all=-dwarf=false

# `make lint` runs go vet's checks, so go test need not analyse every dependency again.
GO_TEST := go test -vet off

# The CLI's scripts that start an API server, as a|b|c.
CLUSTER_SCRIPTS = $(shell cd cmd/sluice/testdata/script && grep -l '^cluster' * | sed 's/\.[a-z]*$$//' | paste -sd '|' -)

FLUX := bin/source-controller bin/kustomize-controller bin/notification-controller
FLUX_CRDS := $(FLUX:=.crds.yaml)

.PHONY: help build dist image race race-build tools flux demo dev quick test e2e bench generate verify lint web bin/demo bin/bench

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/sluice
	@echo "Building bin/sluice (a few minutes the first time)"
	@go build -o bin/sluice ./cmd/sluice

dist: ## Build archives for Linux, macOS and Windows into dist/, with checksums
	@go run ./hack/dist -version "$(VERSION)" -platforms "$(PLATFORMS)" -- $(RELEASE_FLAGS)

image: ## Build the OCI image into dist/image, with no container engine
	@go run ./hack/dist -version "$(VERSION)" -platforms "$(PLATFORMS)" -image -- $(RELEASE_FLAGS)

tools: bin/kube-apiserver bin/etcd bin/kubectl ## Build etcd, kube-apiserver and kubectl into bin/

# exec, and not `go run`, so that a signal to make reaches the program.
demo: $(CLUSTER) $(KUBECTL) build bin/demo ## Roll a blueprint out to 200 sites on loopback, then upgrade it
	@exec bin/demo

dev: $(CLUSTER) $(KUBECTL) build bin/demo ## Keep the demo's stack running, to explore with kubectl
	@exec bin/demo -dev

# Linking the tests takes far longer than running them, so their binaries are kept.
quick: $(KUBECTL) bin/helm ## Run the tests that need no server
	$(GO_TEST) -o bin/_tests/ -short ./simulation -histories 200
	@$(GO_TEST) -o bin/_tests/ -short -parallel 8 -skip '^TestScripts$$/^($(CLUSTER_SCRIPTS))$$' $$(go list ./... | grep -v '/simulation$$')

test: $(CLUSTER) $(KUBECTL) bin/helm build ## Run the unit and envtest suites
	@# The simulator gets all cores to itself, and is then cached.
	$(GO_TEST) -timeout 20m -parallel 8 ./simulation
	$(GO_TEST) -timeout 30m -parallel 8 ./...

race: $(CLUSTER) $(KUBECTL) ## Run the tests of concurrent code under the race detector
	CGO_ENABLED=1 $(GO_TEST) $(RACE_FLAGS) -timeout 30m -parallel 4 $(addprefix ./internal/,$(CONCURRENT))
	CGO_ENABLED=1 $(GO_TEST) $(RACE_FLAGS) -timeout 30m -parallel 3 ./controllers -run '$(RACING)'

# Compiles what `make race` runs, so that CI can do that ahead of time.
race-build:
	@CGO_ENABLED=1 go list $(RACE_FLAGS) -test -export ./controllers $(addprefix ./internal/,$(CONCURRENT)) >/dev/null

flux: $(FLUX) $(FLUX_CRDS)

e2e: $(CLUSTER) $(KUBECTL) flux bin/argocd.crds.yaml bin/helm build ## Test the built binary with real Flux and Argo CD
	$(GO_TEST) -tags e2e -count 1 -timeout 45m -parallel 2 -v ./e2e/...

BENCH_NEEDS_chart := bin/helm
BENCH_NEEDS_fleet := bin/helm bin/kustomize-controller.crds.yaml

bench: $(CLUSTER) $(BENCH_NEEDS_$(SHAPE)) build bin/bench ## Run the fleet benchmark (see docs/operate/performance.md)
	@exec bin/bench -sites "$(SITES)" -shape "$(SHAPE)" -upgrades $(UPGRADES) -released "$(RELEASED)" -profiles "$(PROFILES)" \
		$(if $(PULL_REQUEST),-pull-request) $(if $(ARTIFACTS),-artifacts) -- $(MANAGER_FLAGS)

# $(call generate,DEEPCOPY_DIR,CRD_DIR,RBAC_DIR)
define generate
bin/controller-gen object crd paths=./api/... output:object:dir=$(1) output:crd:dir=$(2)
bin/controller-gen rbac:roleName=sluice-manager paths=./controllers/... paths=./internal/... output:rbac:dir=$(3)
endef

generate: bin/controller-gen ## Generate deep copies, CRDs, the manager's role, the chart's copies and the reference
	$(call generate,api/v1alpha1,config/crd/bases,config/rbac)
	rm -f charts/sluice/files/*
	cp config/crd/bases/*.yaml config/admission/policy.yaml config/*/*role.yaml charts/sluice/files
	go run ./hack/reference
	go test ./cmd/sluice -run TestReferenceIsCurrent -update

# Go ignores a folder that starts with _, so a lint or test run at the same time does not see it.
verify: bin/controller-gen ## Check that generated files and go.mod are current
	@rm -rf bin/_verify
	$(call generate,bin/_verify,bin/_verify/crd,bin/_verify)
	@diff -u api/v1alpha1/zz_generated.deepcopy.go bin/_verify/zz_generated.deepcopy.go && \
		diff -ru config/crd/bases bin/_verify/crd && \
		diff -u config/rbac/role.yaml bin/_verify/role.yaml || \
		{ echo "Generated files are out of date: run 'make generate'." >&2; exit 1; }
	@rm -rf bin/_verify
	go mod tidy -diff

lint: bin/golangci-lint ## Run golangci-lint, which includes go vet, on tests too
	bin/golangci-lint run

WEB := hack/tools/web

web: $(WEB)/node_modules/.package-lock.json ## Lint and type-check the web view (needs Node.js)
	$(WEB)/node_modules/.bin/eslint --max-warnings 0 --config $(WEB)/eslint.config.js internal/cli/ui/page
	$(WEB)/node_modules/.bin/tsc --checkJs --strict --project $(WEB)

$(WEB)/node_modules/.package-lock.json: $(WEB)/package.json $(WEB)/package-lock.json
	cd $(WEB) && npm ci --ignore-scripts --no-audit --no-fund

bin/demo bin/bench:
	@echo "Building $@"
	@go build -o $@ ./hack/$(@F)

module = hack/tools/$(1)/go.mod hack/tools/$(1)/go.sum

# $(call tool,PACKAGE,FIRST_BUILD_TAKES[,LDFLAGS])
define tool
@echo "Building $@ from source, once: about $(2) on two cores"
@go -C $(<D) build -gcflags "all=$(TOOL_GCFLAGS)" -gcflags std= -ldflags "-s -w $(3)" -o "$(CURDIR)/$@" $(1)
@touch $@
endef

# Tools compile faster without debug data, and those whose speed does not matter faster still
# without inlining (-l). The standard library gets no flags, so that Sluice's build shares it.
TOOL_GCFLAGS := -dwarf=false
$(FLUX) bin/helm bin/kpt bin/controller-gen: TOOL_GCFLAGS += -l

# Unstamped, Kubernetes calls itself v0.0.0, and version checks fail.
KUBE_VERSION = $(shell awk '$$1 == "k8s.io/kubernetes" { print $$2 }' hack/tools/kubernetes/go.mod)
KUBE_STAMP = -X k8s.io/component-base/version.gitVersion=$(KUBE_VERSION) \
	-X k8s.io/component-base/version.gitMajor=1 \
	-X k8s.io/component-base/version.gitMinor=$(word 2,$(subst ., ,$(KUBE_VERSION)))

bin/kube-apiserver: $(call module,kubernetes)
	$(call tool,k8s.io/kubernetes/cmd/kube-apiserver,7 minutes,$(KUBE_STAMP))

bin/etcd: $(call module,kubernetes)
	$(call tool,go.etcd.io/etcd/server/v3,a minute)

bin/kubectl: $(call module,kubernetes)
	$(call tool,k8s.io/kubernetes/cmd/kubectl,a minute,$(KUBE_STAMP))

bin/helm: $(call module,helm)
	$(call tool,helm.sh/helm/v4/cmd/helm,2 minutes)

bin/controller-gen: $(call module,codegen)
	$(call tool,sigs.k8s.io/controller-tools/cmd/controller-gen,a minute)

bin/kpt: $(call module,kpt)
	$(call tool,github.com/GoogleContainerTools/kpt,2 minutes)

bin/golangci-lint: $(call module,lint)
	$(call tool,github.com/golangci/golangci-lint/v2/cmd/golangci-lint,2 minutes)

# The controllers are in one module, so that their dependencies are compiled once.
$(FLUX): bin/%: $(call module,flux)
	$(call tool,github.com/fluxcd/$*,3 minutes)

# Flux's CRDs come with the module that its controller was built from.
$(FLUX_CRDS): bin/%.crds.yaml: bin/%
	@cat "$$(go -C hack/tools/flux list -m -f '{{.Dir}}' github.com/fluxcd/$*)"/config/crd/bases/*.yaml >$@

# The tests take Argo CD from the PATH, since building it takes ten minutes. The program does not hold its CRDs.
# Outside a module, the download leaves go.sum alone.
ARGOCD := github.com/argoproj/argo-cd/v3@v3.4.3

bin/argocd.crds.yaml: Makefile
	@mkdir -p bin
	@go -C / mod download $(ARGOCD)
	@for crd in "$$(go -C / list -m -f '{{.Dir}}' $(ARGOCD))"/manifests/crds/*-crd.yaml; do echo ---; cat "$$crd"; done >$@
