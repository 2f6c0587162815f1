package interpreter

import (
	"reflect"
	"testing"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

func TestStrip(t *testing.T) {
	const generated = "controller-uid: u, batch.kubernetes.io/controller-uid: u, job-name: x, batch.kubernetes.io/job-name: x"
	const same = "same"
	for _, tc := range []struct{ name, kind, template, want string }{
		{"any kind", "Widget", `metadata: {namespace: ns, uid: u, resourceVersion: "1", generation: 2, generateName: x-, creationTimestamp: t,
			deletionTimestamp: t, deletionGracePeriodSeconds: 0, managedFields: [{}], selfLink: l, ownerReferences: [{}], finalizers: [f],
			labels: {a: b}}, spec: {empty: {}, none: []}, status: {ok: true}`,
			`metadata: {namespace: ns, labels: {a: b}}, spec: {empty: {}, none: []}`},
		{"revisions", "Deployment", `metadata: {annotations: {a: b, deployment.kubernetes.io/revision: "2", deployment.kubernetes.io/revision-history: "1"}}`,
			`metadata: {annotations: {a: b}}`},
		{"template generation", "DaemonSet", `metadata: {annotations: {deprecated.daemonset.template.generation: "2"}}`, ``},
		{"generated selector", "Job", `metadata: {labels: {` + generated + `}}, spec: {ttlSecondsAfterFinished: 0,
			selector: {matchLabels: {batch.kubernetes.io/controller-uid: u}}, template: {metadata: {labels: {a: b, ` + generated + `}}}}`,
			`spec: {template: {metadata: {labels: {a: b}}}}`},
		{"manual selector", "Job", `spec: {manualSelector: true, selector: {matchLabels: {controller-uid: u}}, template: {metadata: {labels: {controller-uid: u}}}}`, same},
		{"addresses", "Service", `spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ipFamilies: [IPv4], ports: [{nodePort: 30001}]}`,
			`spec: {ports: [{nodePort: 30001}]}`},
		{"headless", "Service", `spec: {clusterIP: None, clusterIPs: [None], ipFamilies: [IPv6, IPv4]}`, same},
		{"token references", "ServiceAccount", `secrets: [{name: x-token-abc}, {name: own}]`, `secrets: [{name: own}]`},
		{"token", "Secret", `type: kubernetes.io/service-account-token, data: {token: dA==},
			metadata: {annotations: {kubernetes.io/service-account.name: sa, kubernetes.io/service-account.uid: u}}`,
			`type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: sa}}`},
		{"opaque", "Secret", `type: Opaque, data: {token: dA==}`, same},
		{"selected node", "PersistentVolumeClaim", `metadata: {annotations: {volume.kubernetes.io/selected-node: a}}`, ``},
		{"claim identity", "PersistentVolume", `spec: {claimRef: {name: c, uid: u, resourceVersion: "1"}}`, `spec: {claimRef: {name: c}}`},
		{"admission", "Pod", `spec: {priorityClassName: high, priority: 9, preemptionPolicy: Never, overhead: {cpu: 1m}, ephemeralContainers: [{}]}`,
			`spec: {priorityClassName: high}`},
		{"finalizers", "Namespace", `spec: {finalizers: [kubernetes]}`, ``},
		{"aggregated", "ClusterRole", `aggregationRule: {}, rules: [{verbs: [get]}]`, `aggregationRule: {}`},
		{"plain", "ClusterRole", `rules: [{verbs: [get]}]`, same},
	} {
		t.Run(tc.kind+" "+tc.name, func(t *testing.T) {
			if tc.want == same {
				tc.want = tc.template
			}
			got := Strip(object(t, tc.kind, tc.template))
			expectEqual(t, "manifest", object(t, tc.kind, tc.want), got)
			// The metadata is the caller's; object notices if this reaches the template.
			got.SetName("other")
		})
	}
}

func TestRevise(t *testing.T) {
	for _, tc := range []struct {
		kind, manifest string
		share          workv1alpha2.TargetCluster
		want           string
	}{
		{"Deployment", `spec: {replicas: 6}`, workv1alpha2.TargetCluster{}, `spec: {replicas: 0}`},
		{"StatefulSet", `spec: {replicas: 6}`, workv1alpha2.TargetCluster{Replicas: 2}, `spec: {replicas: 2}`},
		{"ReplicaSet", `spec: {}`, workv1alpha2.TargetCluster{Replicas: 2}, `spec: {replicas: 2}`},
		{"Job", `spec: {parallelism: 10, completions: 20}`, workv1alpha2.TargetCluster{Replicas: 2, Completions: new(int32(4))}, `spec: {parallelism: 2, completions: 4}`},
		{"Job", `spec: {parallelism: 10}`, workv1alpha2.TargetCluster{Replicas: 2}, `spec: {parallelism: 2}`},
		{"Pod", `spec: {}`, workv1alpha2.TargetCluster{Replicas: 1}, `spec: {}`},
	} {
		expectEqual(t, tc.kind, object(t, tc.kind, tc.want), must(BuiltIn.Revise(object(t, tc.kind, tc.manifest), tc.share)))
	}
}

func TestManifestsShareTheTemplate(t *testing.T) {
	template := object(t, "Deployment", `metadata: {labels: {resourcetemplate.karmada.io/retain-replicas: "true"}}, spec: {replicas: 6, template: {spec: {}}}`)
	manifest := must(BuiltIn.Retain(must(BuiltIn.Revise(Strip(template), workv1alpha2.TargetCluster{Replicas: 2})), object(t, "Deployment", `spec: {replicas: 3}`)))
	address := func(obj Fields) uintptr { return reflect.ValueOf(obj.Child("spec", "template")).Pointer() }
	expectEqual(t, "address of the pod template", address(template.Object), address(manifest.Object))
}

func TestRetain(t *testing.T) {
	const retained = `metadata: {labels: {resourcetemplate.karmada.io/retain-replicas: "true"}}, `
	const allocated = `spec: {clusterIP: 10.1.0.1, clusterIPs: [10.1.0.1], healthCheckNodePort: 30002}`
	const token = `type: kubernetes.io/service-account-token`
	for _, tc := range []struct{ name, kind, desired, observed, want string }{
		{"drift", "Deployment", `spec: {replicas: 2}`, retained + `spec: {replicas: 5}`, `spec: {replicas: 2}`},
		{"retain-replicas", "Deployment", retained + `spec: {replicas: 2}`, `spec: {replicas: 0}`, retained + `spec: {replicas: 0}`},
		{"retain-replicas", "StatefulSet", retained + `spec: {replicas: 2}`, `spec: {replicas: 5}`, retained + `spec: {replicas: 2}`},
		{"generated", "Job", `spec: {template: {metadata: {labels: {a: new}}}}`,
			`spec: {selector: {matchLabels: {controller-uid: m}}, template: {metadata: {labels: {a: old, controller-uid: m}}}}`,
			`spec: {selector: {matchLabels: {controller-uid: m}}, template: {metadata: {labels: {a: new, controller-uid: m}}}}`},
		{"manual", "Job", `spec: {manualSelector: true, selector: {matchLabels: {a: b}}}`, `spec: {selector: {matchLabels: {c: d}}}`,
			`spec: {manualSelector: true, selector: {matchLabels: {a: b}}}`},
		{"address", "Service", `spec: {type: ClusterIP}`, allocated, `spec: {type: ClusterIP, clusterIP: 10.1.0.1, clusterIPs: [10.1.0.1]}`},
		{"health check", "Service", `spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30001}`, allocated,
			`spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30002, clusterIP: 10.1.0.1, clusterIPs: [10.1.0.1]}`},
		{"now ExternalName", "Service", `spec: {type: ExternalName}`, allocated, `spec: {type: ExternalName}`},
		{"headless", "Service", `spec: {clusterIP: None}`, allocated, `spec: {clusterIP: None}`},
		{"union", "ServiceAccount", `secrets: [{name: a}]`, `secrets: [{name: b}, {name: a}], imagePullSecrets: [{name: c}]`,
			`secrets: [{name: a}, {name: b}], imagePullSecrets: [{name: c}]`},
		{"token", "Secret", token, `data: {token: dA==}`, token + `, data: {token: dA==}`},
		{"opaque", "Secret", `data: {a: YQ==}`, `data: {a: Yg==}`, `data: {a: YQ==}`},
		{"bound", "PersistentVolumeClaim", `spec: {}`, `spec: {volumeName: v, storageClassName: fast}`, `spec: {volumeName: v, storageClassName: fast}`},
		{"no class", "PersistentVolumeClaim", `spec: {storageClassName: ""}`, `spec: {storageClassName: fast}`, `spec: {storageClassName: ""}`},
		{"bound", "PersistentVolume", `spec: {claimRef: {name: c}}`, `spec: {claimRef: {name: c, uid: m}}`, `spec: {claimRef: {name: c, uid: m}}`},
		{"aggregated", "ClusterRole", `aggregationRule: {}`, `rules: [{verbs: [get]}]`, `aggregationRule: {}, rules: [{verbs: [get]}]`},
		{"plain", "ClusterRole", ``, `rules: [{verbs: [get]}]`, ``},
		{"admitted", "Pod",
			`spec: {volumes: [{name: own}], tolerations: [{key: a}], schedulingGates: [{name: lifted}, {name: kept}],
				containers: [{name: app, image: new, resources: {}, volumeMounts: [{name: own}]}]}`,
			`spec: {nodeName: node, serviceAccountName: default, priority: 0, volumes: [{name: own}, {name: token}], tolerations: [{key: b}],
				schedulingGates: [{name: kept}, {name: removed}], initContainers: [{name: injected}],
				containers: [{name: proxy}, {name: app, image: old, resources: {requests: {cpu: 1m}}, volumeMounts: [{name: own}, {name: token}]}]}`,
			`spec: {nodeName: node, serviceAccountName: default, priority: 0, volumes: [{name: own}, {name: token}], tolerations: [{key: a}, {key: b}],
				schedulingGates: [{name: kept}], initContainers: [{name: injected}],
				containers: [{name: proxy}, {name: app, image: new, resources: {requests: {cpu: 1m}}, volumeMounts: [{name: own}, {name: token}]}]}`},
		{"no rule", "Widget", `spec: {a: 1}`, `spec: {b: 2}`, `spec: {a: 1}`},
	} {
		t.Run(tc.kind+" "+tc.name, func(t *testing.T) {
			expectEqual(t, "manifest", object(t, tc.kind, tc.want), must(BuiltIn.Retain(object(t, tc.kind, tc.desired), object(t, tc.kind, tc.observed))))
		})
	}
}
