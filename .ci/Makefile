# The steps of .ci/run, which starts each as soon as its prerequisites have passed.
#
# The suites run one at a time, since they have timeouts. They often wait, so the other
# steps run beside them at a lower priority, and take the CPU time that is left.

# Each step's own make runs one job: two builds at once would both compile what they share.
unexport MAKEFLAGS MAKELEVEL MFLAGS

# As in the main Makefile, or the two would not share compiled packages.
export CGO_ENABLED := 0

# Only single programs join the PATH: the conda environment has a git of its own.
# Go ignores a folder that starts with _.
CONDA := $(CURDIR)/bin/_conda
export PATH := $(PATH):$(CURDIR)/bin/programs
export KUBEBUILDER_ASSETS := $(CONDA)/bin

# Kubernetes is the oldest version that Sluice supports. Elsewhere make builds the newest.
PACKAGES := kubernetes-server=1.34.3 kubernetes-client=1.34.3 gitea=1.25.5 argocd-cli=3.4.3 go-sops=3.13.1 cosign=3.0.4 redis-server bubblewrap

# The compiler is a quarter faster when it seldom collects garbage. Tests must not inherit this.
COMPILE := GOGC=off GOMEMLIMIT=2GiB

# $(call step,COMMAND)
# make prints a step's output in one piece, when the step ends.
START := $(shell date +%s)
elapsed = $$(($$(date +%s) - $(START)))s
step = @echo "==> $@ began at $(elapsed)"; $(1) && echo "==> $@ passed at $(elapsed)"

.PHONY: all debian conda etcd helm kpt flux compile compile-race lint verify web test e2e race

all: lint verify web test e2e race

debian:
	$(call step,bash .ci/install-debian)

conda:
	$(call step,micromamba $(if $(wildcard $(CONDA)/conda-meta),install,create) -qy -p "$(CONDA)" --override-channels -c conda-forge $(PACKAGES))
	@mkdir -p bin/programs
	@for program in gitea argocd sops cosign redis-server bwrap; do ln -sf "../_conda/bin/$$program" bin/programs; done

# The etcd of conda-forge and of Debian is too old for this API server.
etcd: conda
	$(call step,$(COMPILE) make bin/etcd)
	@ln -sf ../../etcd "$(CONDA)/bin/etcd"

# The tests compare Sluice with the Helm that it is built on, and conda-forge's is older.
helm:
	$(call step,$(COMPILE) make bin/helm)

# Neither conda-forge nor Debian has kpt.
kpt: conda
	$(call step,command -v kpt || { $(COMPILE) make bin/kpt && ln -sf ../kpt bin/programs/kpt; })

flux:
	$(call step,$(COMPILE) nice -n 10 make flux)

# go list compiles the tests, and neither links nor runs them.
compile:
	$(call step,$(COMPILE) make build && $(COMPILE) go list -tags e2e -test -export ./... >/dev/null)

compile-race: compile debian
	$(call step,$(COMPILE) nice -n 19 make race-build)

# conda-forge's golangci-lint is older, and has other findings.
lint: compile
	$(call step,$(COMPILE) nice -n 15 make bin/golangci-lint && GOGC=300 nice -n 15 make lint)

verify: compile
	$(call step,$(COMPILE) nice -n 15 make verify)

web:
	$(call step,make web)

test: compile debian conda etcd helm kpt
	$(call step,make test)

e2e: test flux
	$(call step,make e2e)

race: e2e compile-race
	$(call step,make race)
