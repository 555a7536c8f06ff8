KUBERNETES_VERSION ?= 1.34.3
export KUBERNETES_VERSION

PROMTOOL ?= promtool
ALERTMANAGER ?= prometheus-alertmanager
BIN := node_modules/.bin
MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help demo check test lint typecheck unit e2e mutations browser on-call promtool upgrade image e2e-node e2e-kind bench release
.PHONY: generate format build node control-plane test-programs buildah confinable

help: ## Show this help
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

demo: control-plane test-programs build ## Diagnose failing autoscalers on a local control plane, tune one, and review a fleet
	@$(BIN)/tsx e2e/demo.ts

check: lint typecheck unit ## Lint, check the types, and run the tests that need no cluster

test: control-plane check e2e ## Run make check and the tests on a control plane; KUBERNETES_VERSION=1.30.3 picks another

lint: node_modules/.installed ## Check formatting, lint rules and the folders' import rules
	$(BIN)/prettier --check --log-level warn .
	$(BIN)/oxlint --type-aware --deny-warnings

typecheck: node_modules/.installed ## Check the types of src/
	$(BIN)/tsc
	$(BIN)/tsc --project src/report/blocks/browser

unit: test-programs build ## Run the tests that need no cluster
	$(BIN)/vitest run --project unit

e2e: control-plane test-programs build ## Run the tests on a real control plane; SCENARIO=capped runs one alone
	$(BIN)/vitest run --project e2e --project e2e-alone $(if $(SCENARIO),e2e/scenarios.test.ts)

mutations: control-plane test-programs build ## Edit a sound service in many ways, triple its load, and list the wrong answers
	$(BIN)/vitest run --project mutations

browser: test-programs build ## Test the HTML report in a real browser; needs chromium and pdftotext
	$(BIN)/vitest run --project browser

on-call: control-plane test-programs build ## Follow one incident to its page; needs Alertmanager
	ALERTMANAGER=$(ALERTMANAGER) $(BIN)/vitest run --project on-call

promtool: control-plane build ## Test the alert rules, and lint a real scrape; needs promtool
	@command -v $(PROMTOOL) >/dev/null || { echo "Install promtool first, or set PROMTOOL to its path." >&2; exit 1; }
	$(PROMTOOL) check rules config/chart/files/rules.yaml
	$(PROMTOOL) test rules test/deploy/rules.promtool.yaml
	$(BIN)/tsx e2e/alerts/check-metrics.ts $(PROMTOOL)

upgrade: control-plane test-programs build ## Test the upgrade from each release; needs the git history
	$(BIN)/vitest run --project upgrade

image: control-plane buildah node_modules/.installed ## Build the image with buildah and run it on a control plane; needs root and Debian's packages
	$(BIN)/vitest run --project image

e2e-node: confinable control-plane buildah build ## Run the image as a pod among real kubelets and containers; needs root, cgroup v1 and Debian's packages; SCENARIO=oom-20s runs one alone
	@for package in containerd runc containernetworking-plugins busybox-static; do scripts/unpack-debian.sh $$package || exit; done
	$(BIN)/vitest run --project confinement
	node --import tsx e2e/node/run.ts

release: test-programs build ## Write install.yaml, the chart, the package and their sums to release/; needs IMAGE=YOUR_REGISTRY/hpa-health
	@$(BIN)/tsx scripts/release.ts

bench: control-plane test-programs build ## Measure memory, time and requests; BENCH="real large" picks parts
	@$(BIN)/tsx bench/main.ts $(BENCH)

e2e-kind: control-plane test-programs build ## Play the scenarios of e2e-node in kind, with the real metrics-server; needs Docker and kind
	$(BIN)/vitest run --project kind

generate: test-programs node_modules/.installed ## Regenerate the kustomize files, the list of rules and the index of runbooks
	$(BIN)/tsx scripts/generate.ts

format: node_modules/.installed ## Format every file
	$(BIN)/prettier --write --log-level warn .

build: node_modules/.installed ## Bundle the program into dist/hpa-health.mjs
	@npm run --silent build

node:
	@node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(major * 100 + minor < 2019 ? 1 : 0)' \
		2>/dev/null || { echo "Install Node.js 20.19 or later first." >&2; exit 1; }

node_modules/.installed: package-lock.json | node
	npm ci --ignore-scripts
	@touch $@

control-plane: | node
	@scripts/install-programs.sh .tools/kubernetes-$(KUBERNETES_VERSION) \
		kubernetes-server=$(KUBERNETES_VERSION) kubernetes-client=$(KUBERNETES_VERSION) etcd=3.4.16

# Lua 5.1 is the dialect that Argo CD runs health checks in. Node 24 is what the image ships.
test-programs: | node
	@scripts/install-programs.sh .tools/test \
		kubernetes-helm=4.2.0 kustomize=5.8.1 prometheus=2.34.0 actionlint=1.7.12 lua=5.1.5
	@scripts/install-programs.sh .tools/node-24 nodejs=24.16.0

buildah: test-programs
	@scripts/install-programs.sh .tools/buildah buildah=1.43.0
	@scripts/unpack-debian.sh netavark

confinable: node_modules/.installed
	@$(BIN)/tsx e2e/node/confinement/possible.ts
