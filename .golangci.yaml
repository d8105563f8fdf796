version: "2"

run:
  build-tags: [e2e]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/sluice-gitops/sluice]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocritic
    - gocyclo
    - godox
    - gosec
    - intrange
    - loggercheck
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - nosprintfhostport
    - revive
    - rowserrcheck
    - sqlclosecheck
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - whitespace

  settings:
    gocyclo:
      min-complexity: 20
    gosec:
      # Running programs and reading files that the user names is the job.
      excludes: [G204, G304, G702, G703]
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test: {begin: false}
    depguard:
      rules:
        api:
          list-mode: strict
          files: ["**/api/v1alpha1/**", "!$test"]
          allow: [$gostd, k8s.io/apimachinery]
        reconcilers:
          files: ["**/controllers/*/**", "**/internal/**", "!$test"]
          deny:
            - pkg: github.com/sluice-gitops/sluice/controllers
              desc: reconcilers meet only in status and the store, so that each can run alone
        pure:
          files:
            - &pure "**/internal/{blob,recent,text,problem,tree,manifest,usable,render,function,helm,kustomize,recipe,fanout,fleet,merge,archive,signature,pins,site,bootstrap,sitepatch,rollout,window,health,diff,rule,expr,gate,draft,publish,lock,ledger,catalog,review,explain,overview,checkup,porch}/**"
            - "!$test"
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package has no client}
            - {pkg: k8s.io/client-go, desc: a pure package has no client}
            - {pkg: net/http, desc: a pure package has no network}
            - {pkg: net$, desc: a pure package has no network}
            - {pkg: database/sql, desc: a pure package has no store}
            - {pkg: github.com/sluice-gitops/sluice/internal/store, desc: a pure package has no store}
            - {pkg: github.com/sluice-gitops/sluice/internal/hydrate, desc: a pure package has no client}
            - {pkg: github.com/sluice-gitops/sluice/internal/index, desc: a pure package has no client}
            - {pkg: github.com/sluice-gitops/sluice/internal/inputs, desc: a pure package has no client}
            - {pkg: github.com/sluice-gitops/sluice/internal/lookup, desc: a pure package has no client}
            - {pkg: github.com/sluice-gitops/sluice/internal/metrics, desc: a pure package has no clock}
            - {pkg: github.com/sluice-gitops/sluice/internal/status, desc: a pure package has no client}
            - {pkg: github.com/sluice-gitops/sluice/internal/notify, desc: a pure package has no network}
            - {pkg: github.com/sluice-gitops/sluice/internal/serve, desc: a pure package has no network}
        machine:
          files: [*pure, "!**/internal/function/custom/**", "!$test"]
          deny:
            - {pkg: os$, desc: a pure package reads no file and no environment}
            - {pkg: os/exec, desc: only a custom function runs a program}
        remotes:
          files:
            - "**/controllers/**"
            - "**/internal/**"
            - "!**/controllers/repository/**"
            - "!**/internal/{mirror,preview,git,chartrepo,registry,fluxsource,download,testbed}/**"
            - "!$test"
          deny:
            - {pkg: github.com/sluice-gitops/sluice/internal/access, desc: &remote only the Repository reconciler and `sluice plan` reach a remote}
            - {pkg: github.com/sluice-gitops/sluice/internal/chartrepo, desc: *remote}
            - {pkg: github.com/sluice-gitops/sluice/internal/download, desc: *remote}
            - {pkg: github.com/sluice-gitops/sluice/internal/fluxsource, desc: *remote}
            - {pkg: github.com/sluice-gitops/sluice/internal/mirror, desc: *remote}
            - {pkg: github.com/sluice-gitops/sluice/internal/registry, desc: *remote}
        transports:
          files: ["!**/internal/git/**"]
          deny:
            - {pkg: github.com/go-git/go-git/v5/plumbing/transport, desc: only internal/git talks to a remote}
            - {pkg: github.com/go-git/go-git/v5$, desc: only internal/git talks to a remote}
        testbed:
          files: ["**/cmd/**", "**/controllers/**", "**/internal/**", "!**/internal/testbed/**", "!$test"]
          deny:
            - {pkg: github.com/sluice-gitops/sluice/internal/testbed, desc: the test bed is no part of the product}

  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [gosec]}
