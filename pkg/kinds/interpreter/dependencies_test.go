package interpreter

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestDependenciesOf(t *testing.T) {
	const pod = "spec: {volumes: [{name: v, configMap: {name: c}}]}"
	for _, test := range []struct{ name, kind, spec, want string }{
		{"a bare pod", "Pod", "containers: [{name: a, env: [{name: A, value: a}]}]", ""},
		{"volumes", "Pod", `volumes: [{configMap: {name: b}}, {secret: {secretName: s}}, {persistentVolumeClaim: {claimName: p}},
			{projected: {sources: [{configMap: {name: a}}, {secret: {name: s}}, {serviceAccountToken: {path: t}}]}}, {emptyDir: {}}]`,
			"ConfigMap/a ConfigMap/b PersistentVolumeClaim/p Secret/s"},
		{"drivers' credentials", "Pod", "volumes: [{csi: {nodePublishSecretRef: {name: a}}}, {csi: {}}, {azureFile: {secretName: b}}, {iscsi: {secretRef: {name: c}}}]",
			"Secret/a Secret/b Secret/c"},
		{"every kind of container", "Pod", `containers: [{env: [{valueFrom: {configMapKeyRef: {name: a}}}, {valueFrom: {fieldRef: {}}}]}],
			initContainers: [{envFrom: [{configMapRef: {name: b}}, {secretRef: {name: c}}]}],
			ephemeralContainers: [{env: [{valueFrom: {secretKeyRef: {name: d}}}]}]`, "ConfigMap/a ConfigMap/b Secret/c Secret/d"},
		{"identity", "Pod", "serviceAccountName: robot, imagePullSecrets: [{name: pull}, {}]", "Secret/pull ServiceAccount/robot"},
		{"the old name of the account field", "Pod", "serviceAccount: robot", "ServiceAccount/robot"},
		{"what every cluster has", "Pod", "serviceAccountName: default, volumes: [{configMap: {name: kube-root-ca.crt}}]", ""},
		{"a Deployment", "Deployment", "template: {" + pod + "}", "ConfigMap/c"},
		{"a ReplicaSet", "ReplicaSet", "template: {" + pod + "}", "ConfigMap/c"},
		{"a DaemonSet", "DaemonSet", "template: {" + pod + "}", "ConfigMap/c"},
		{"a Job", "Job", "template: {" + pod + "}", "ConfigMap/c"},
		{"a CronJob", "CronJob", "jobTemplate: {spec: {template: {" + pod + "}}}", "ConfigMap/c"},
		{"claim templates", "StatefulSet", `volumeClaimTemplates: [{metadata: {name: data}}], template: {spec: {volumes: [
			{name: a, persistentVolumeClaim: {claimName: data}}, {name: data, persistentVolumeClaim: {claimName: unused}},
			{name: b, persistentVolumeClaim: {claimName: shared}}]}}`, "PersistentVolumeClaim/shared"},
		{"an Ingress", "Ingress", "tls: [{secretName: b}, {hosts: [x]}, {secretName: a}, {secretName: b}]", "Secret/a Secret/b"},
		{"another kind with a pod template", "Widget", "template: {" + pod + "}", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			dependencies, err := BuiltIn.Dependencies(object(t, test.kind, "metadata: {namespace: shop}, spec: {"+test.spec+"}"))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, dependency := range dependencies {
				expectEqual(t, "version and namespace", "v1 shop", dependency.APIVersion+" "+dependency.Namespace)
				got = append(got, dependency.Kind+"/"+dependency.Name)
			}
			expectEqual(t, "dependencies", test.want, strings.Join(got, " "))
		})
	}
}

func TestDependenciesOfAServiceImport(t *testing.T) {
	template := object(t, "ServiceImport", "metadata: {namespace: shop}").DeepCopy()
	template.SetAPIVersion("multicluster.x-k8s.io/v1alpha1")
	got, err := BuiltIn.Dependencies(template)
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, "dependencies", []Dependency{
		{APIVersion: "v1", Kind: "Service", Namespace: "shop", Name: "derived-x"},
		{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice", Namespace: "shop",
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/service-name": "derived-x"}}},
	}, got)
}

func TestDependenciesOfAnUnreadablePod(t *testing.T) {
	if _, err := BuiltIn.Dependencies(object(t, "Deployment", "spec: {template: {spec: {volumes: 3}}}")); err == nil {
		t.Error("got no error")
	}
}
