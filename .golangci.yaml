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
    - lll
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
    lll: {line-length: 140, tab-width: 4}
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
        # A package imports only its own group and the groups before it. Each rule lists
        # what its group may import, so a new package is guarded by where it lies.
        shared:
          list-mode: lax
          files: ["**/internal/{text,problem,expr,lru}/**", "!$test"]
          deny: &later
            - {pkg: github.com/sluice-gitops/sluice/internal, desc: it lies in a later group (see docs/develop/code.md)}
            - {pkg: github.com/sluice-gitops/sluice/controllers, desc: nothing in internal imports a reconciler}
          allow:
            - &text github.com/sluice-gitops/sluice/internal/text
            - &problem github.com/sluice-gitops/sluice/internal/problem
            - &expr github.com/sluice-gitops/sluice/internal/expr
            - &lru github.com/sluice-gitops/sluice/internal/lru
        content:
          list-mode: lax
          files: ["**/internal/content/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru,
            &content github.com/sluice-gitops/sluice/internal/content]
        render:
          list-mode: lax
          files: ["**/internal/{render,porch}/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content,
            &render github.com/sluice-gitops/sluice/internal/render, &porch github.com/sluice-gitops/sluice/internal/porch]
        repo:
          list-mode: lax
          files: ["**/internal/repo/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch,
            &repo github.com/sluice-gitops/sluice/internal/repo/] # Without the slash, this would allow report too.
        change:
          list-mode: lax
          files: ["**/internal/change/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch, *repo,
            &change github.com/sluice-gitops/sluice/internal/change]
        approval:
          list-mode: lax
          files: ["**/internal/approval/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch, *repo, *change,
            &approval github.com/sluice-gitops/sluice/internal/approval]
        fleet:
          list-mode: lax
          files: ["**/internal/fleet/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch, *repo, *change, *approval,
            &fleet github.com/sluice-gitops/sluice/internal/fleet]
        report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch, *repo, *change, *approval, *fleet,
            &report github.com/sluice-gitops/sluice/internal/report]
        remote:
          list-mode: lax
          files: ["**/internal/{remote,store}/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch, *repo, *change, *approval, *fleet, *report,
            &remote github.com/sluice-gitops/sluice/internal/remote, &store github.com/sluice-gitops/sluice/internal/store]
        kube:
          list-mode: lax
          files: ["**/internal/kube/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch, *repo, *change, *approval, *fleet, *report, *remote, *store,
            &kube github.com/sluice-gitops/sluice/internal/kube]
        sync:
          list-mode: lax
          files: ["**/internal/sync/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch, *repo, *change, *approval, *fleet, *report, *remote, *store, *kube,
            &sync github.com/sluice-gitops/sluice/internal/sync]
        endpoint:
          list-mode: lax
          files: ["**/internal/endpoint/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch, *repo, *change, *approval, *fleet, *report, *remote, *store, *kube, *sync,
            &endpoint github.com/sluice-gitops/sluice/internal/endpoint]
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          deny: *later
          allow: [*text, *problem, *expr, *lru, *content, *render, *porch, *repo, *change, *approval, *fleet, *report, *remote, *store, *kube, *sync, *endpoint,
            &cli github.com/sluice-gitops/sluice/internal/cli]
        reconcilers:
          files: ["**/controllers/*/**", "!$test"]
          deny:
            - {pkg: github.com/sluice-gitops/sluice/controllers, desc: reconcilers meet only in status and the store}
            - {pkg: *cli, desc: the manager runs no command}

        # These borders cross the groups.
        pure:
          files: [&pure "**/internal/{text,problem,expr,lru,content,render,porch,repo,change,approval,fleet,report}/**", "!$test"]
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package has no client}
            - {pkg: k8s.io/client-go, desc: a pure package has no client}
            - {pkg: net/http, desc: a pure package has no network}
            - {pkg: net$, desc: a pure package has no network}
            - {pkg: github.com/go-git/go-git/v5/plumbing/transport, desc: a pure package has no network}
            - {pkg: github.com/go-git/go-git/v5$, desc: a pure package has no network}
            - {pkg: database/sql, desc: a pure package has no store}
        machine:
          files: [*pure, "!**/internal/render/function/custom/**", "!$test"]
          deny:
            - {pkg: os$, desc: a pure package reads no file and no environment}
            - {pkg: os/exec, desc: only a custom function runs a program}
        credentials:
          files:
            - "**/controllers/**"
            - "**/internal/{kube,sync,endpoint,cli}/**"
            - "!**/controllers/repository/**"
            - "!**/internal/{sync/mirror,sync/courier,cli/plan}/**"
            - "!$test"
          deny:
            - {pkg: *remote, desc: &credentials only the Repository reconciler and `sluice plan` reach a remote}
            - {pkg: github.com/sluice-gitops/sluice/internal/sync/mirror, desc: *credentials}
        testbed:
          files: ["**/cmd/**", "**/controllers/**", "!$test"]
          deny:
            - {pkg: github.com/sluice-gitops/sluice/internal/testbed, desc: the test bed is no part of the product}

  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [gosec]}
      # A marker cannot be continued on a second line.
      - {source: '^\s*// \+kubebuilder:', linters: [lll]}
