version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      # The direction of imports, as in docs/architecture.md. A rule names a package, and the files that may not import it.
      rules:
        kube:
          files: ["**/pkg/apis/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/pkg/kube, desc: it comes later in the flow}
        kinds:
          files: ["**/pkg/{apis,kube,controlplane}/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/pkg/kinds, desc: it comes later in the flow}
        queueing:
          files: ["**/pkg/{apis,kube,kinds,controlplane}/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/pkg/queueing, desc: it comes later in the flow}
        scheduling:
          files: ["**/pkg/{apis,kube,kinds,queueing,controlplane}/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/pkg/scheduling, desc: it comes later in the flow}
        works:
          files: ["**/pkg/{apis,kube,kinds,queueing,scheduling,controlplane}/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/pkg/works, desc: it comes later in the flow}
        members:
          files: ["**/pkg/{apis,kube,kinds,queueing,scheduling,works,controlplane}/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/pkg/members, desc: it comes later in the flow}
        controllers:
          files: ["**/pkg/{apis,kube,kinds,queueing,scheduling,works,members,controlplane}/**", "**/cmd/{flotilla-agent,karmadactl}/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/pkg/controllers, desc: it comes later in the flow}
        server:
          files: ["**/pkg/{apis,kube,kinds,queueing,scheduling,works,members,controllers,controlplane}/**", "**/cmd/{flotilla-agent,karmadactl}/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/pkg/server, desc: it comes later in the flow}
        controlplane:
          files: ["**/pkg/{apis,kube,kinds,queueing,scheduling,works,members,controllers,server}/**", "**/cmd/{flotilla-agent,karmadactl}/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/pkg/controlplane, desc: only the hub links Kubernetes}
            - {pkg: k8s.io/kubernetes, desc: only the hub links Kubernetes}
        programs:
          files: ["**/pkg/**"]
          deny:
            - {pkg: github.com/flotilla-federation/flotilla/cmd, desc: programs assemble packages}
        clients:
          files: ["**/pkg/{kinds,queueing,scheduling,works}/**"]
          deny:
            - {pkg: k8s.io/client-go/dynamic, desc: decisions hold no API client}
            - {pkg: k8s.io/client-go/kubernetes$, desc: decisions hold no API client}
            - {pkg: k8s.io/client-go/rest, desc: decisions hold no API client}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client$, desc: decisions hold no API client}
  exclusions:
    rules:
      # Ginkgo and Gomega are made to be dot-imported.
      - path: ^test/
        linters: [revive]
        text: dot-imports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
