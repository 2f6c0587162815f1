package conversion

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestExamples(t *testing.T) {
	const assigned = "status: {admission: {podSetAssignments: [{topologyAssignment: {levels: [rack, host], %s}}]}}"
	type way int
	const both, upOnly, downOnly way = 0, 1, 2
	for name, c := range map[string]struct {
		kind, older, stored string
		way                 way
	}{
		"cohort and checks": {"ClusterQueue", `spec: {cohort: c, admissionChecks: [a, b]}`,
			`spec: {cohortName: c, admissionChecksStrategy: {admissionChecks: [{name: a}, {name: b}]}}`, both},
		"checks for some flavors": {"ClusterQueue", `spec: {admissionChecksStrategy: {admissionChecks: [{name: a}, {name: b, onFlavors: [f]}]}}`,
			`spec: {admissionChecksStrategy: {admissionChecks: [{name: a}, {name: b, onFlavors: [f]}]}}`, both},
		"a strategy that need not be one": {"ClusterQueue", "metadata: {}\nspec: {admissionChecksStrategy: {admissionChecks: [{name: a}]}}",
			"metadata: {annotations: {" + strategyAnnotation + ": 'true'}}\nspec: {admissionChecksStrategy: {admissionChecks: [{name: a}]}}", both},
		"no checks": {"ClusterQueue", `spec: {admissionChecks: [], admissionChecksStrategy: {}}`, `spec: {}`, upOnly},
		"older names of MayStopSearch": {"ClusterQueue", "metadata: {}\nspec: {flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: Preempt}}",
			"metadata: {annotations: {" + borrow.annotation + ": 'true', " + preempt.annotation + ": 'true'}}\n" +
				"spec: {flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: MayStopSearch}}", both},
		"an older name that no longer applies": {"ClusterQueue", "metadata: {}\nspec: {flavorFungibility: {whenCanBorrow: TryNextFlavor}}",
			"metadata: {annotations: {" + borrow.annotation + ": 'true'}}\nspec: {flavorFungibility: {whenCanBorrow: TryNextFlavor}}", downOnly},
		"removed status": {"ClusterQueue", `status: {pendingWorkloadsStatus: {}, fairSharing: {weightedShare: 1, admissionFairSharingStatus: {}}}`,
			`status: {fairSharing: {weightedShare: 1}}`, upOnly},
		"added policy":    {"ClusterQueue", `spec: {}`, `spec: {concurrentAdmissionPolicy: {}}`, downOnly},
		"usage":           {"LocalQueue", `status: {flavorUsage: [{name: f}]}`, `status: {flavorsUsage: [{name: f}]}`, both},
		"removed flavors": {"LocalQueue", `status: {flavors: [{name: f}]}`, `status: {}`, upOnly},
		"retry delay":     {"AdmissionCheck", `spec: {retryDelayMinutes: 15}`, `spec: {}`, both},
		"a WorkloadPriorityClass": {"Workload", `spec: {priorityClassName: p, priorityClassSource: kueue.x-k8s.io/workloadpriorityclass}`,
			`spec: {priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: p}}`, both},
		"a PriorityClass": {"Workload", `spec: {priorityClassName: p, priorityClassSource: scheduling.k8s.io/priorityclass}`,
			`spec: {priorityClassRef: {group: scheduling.k8s.io, kind: PriorityClass, name: p}}`, both},
		"a class with no source": {"Workload", `spec: {priorityClassName: p}`,
			`spec: {priorityClassRef: {group: scheduling.k8s.io, kind: PriorityClass, name: p}}`, upOnly},
		"a template, as it was written": {"Workload", `spec: {priorityClassSource: "", podSets: [{template: {new: 1, spec: {priorityClassName: p, overhead: {cpu: 1000m}}}}]}`,
			`spec: {podSets: [{template: {new: 1, spec: {priorityClassName: p, overhead: {cpu: 1000m}}}}]}`, both},
		"execution time": {"Workload", `status: {accumulatedPastExexcutionTimeSeconds: 7}`, `status: {accumulatedPastExecutionTimeSeconds: 7}`, both},
		"topology": {"Workload", fmt.Sprintf(assigned, `domains: [{values: [r, a], count: 2}, {values: [r, b], count: 2}]`),
			fmt.Sprintf(assigned, `slices: [{domainCount: 2, podCounts: {universal: 2}, valuesPerLevel: [{universal: r}, {individual: {roots: [a, b]}}]}]`), both},
		"topology in slices, with affixes": {"Workload", fmt.Sprintf(assigned, `domains: [{values: [r, h-a.x], count: 1}, {values: [r, h-b.x], count: 2}, {values: [s, c], count: 3}]`),
			fmt.Sprintf(assigned, `slices: [{domainCount: 2, podCounts: {individual: [1, 2]}, valuesPerLevel: [{universal: r}, {individual: {prefix: h-, suffix: .x, roots: [a, b]}}]},
 {domainCount: 1, podCounts: {universal: 3}, valuesPerLevel: [{universal: s}, {universal: c}]}]`), downOnly},
	} {
		t.Run(name, func(t *testing.T) {
			texts := map[string]string{older: c.older, stored: c.stored}
			object := func(version string) []byte {
				return must(yaml.YAMLToJSON(fmt.Appendf(nil, "apiVersion: %s\nkind: %s\n%s", version, c.kind, texts[version])))
			}
			expect := func(from, to string) {
				got := must(yaml.JSONToYAML(must(Convert(object(from), to))))
				if diff := cmp.Diff(string(must(yaml.JSONToYAML(object(to)))), string(got)); diff != "" {
					t.Errorf("to %s (-want +got):\n%s", to, diff)
				}
			}
			if c.way != downOnly {
				expect(older, stored)
			}
			if c.way != upOnly {
				expect(stored, older)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	sliced := func(domains int, values string) string {
		return fmt.Sprintf(`{apiVersion: %s, kind: Workload, status: {admission: {podSetAssignments: [{topologyAssignment:
 {levels: [host], slices: [{domainCount: %d, podCounts: {universal: 1}, valuesPerLevel: [%s]}]}}]}}}`, stored, domains, values)
	}
	for want, object := range map[string]string{
		"no conversion":         `{apiVersion: example.com/v1, kind: Workload}`,
		"spec.priorityClassRef": `{apiVersion: ` + stored + `, kind: Workload, spec: {priorityClassRef: 1}}`,
		"at most 100000 values": sliced(2_000_000_000, "{universal: h}"),
		"2 individual roots":    sliced(2, "{individual: {roots: [a]}}"),
		"one value for each":    sliced(1, ""),
	} {
		if _, err := Convert(must(yaml.YAMLToJSON([]byte(object))), older); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", object, err, want)
		}
	}
}

// TestRoundTrips fills every field at random, so one that is added to only one version fails here.
func TestRoundTrips(t *testing.T) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(v1beta1.AddToScheme, kueue.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	versions := []schema.GroupVersion{v1beta1.GroupVersion, kueue.GroupVersion}
	for _, kind := range []string{"ResourceFlavor", "ClusterQueue", "LocalQueue", "Workload", "WorkloadPriorityClass", "AdmissionCheck", "ProvisioningRequestConfig"} {
		for i, from := range versions {
			t.Run(kind+"/"+from.Version, func(t *testing.T) {
				filler := randfill.New().RandSource(rand.NewSource(1)).NilChance(0.2).NumElements(1, 3).Funcs(representable...)
				for range 100 {
					original := must(scheme.New(from.WithKind(kind)))
					filler.Fill(original)
					original.GetObjectKind().SetGroupVersionKind(from.WithKind(kind))
					obj := original
					for _, to := range []schema.GroupVersion{versions[1-i], from} {
						decoder := json.NewDecoder(strings.NewReader(string(must(Convert(must(json.Marshal(obj)), to.String())))))
						decoder.DisallowUnknownFields()
						obj = must(scheme.New(to.WithKind(kind)))
						if err := decoder.Decode(obj); err != nil {
							t.Fatalf("as %s: %v", to, err)
						}
					}
					if diff := cmp.Diff(original, obj, cmpopts.EquateEmpty()); diff != "" {
						t.Fatalf("-before +after:\n%s", diff)
					}
				}
			})
		}
	}
}

func pick[T any](c randfill.Continue, options ...T) T { return options[c.Intn(len(options))] }

func randomDomains(c randfill.Continue, levels int) []v1beta1.TopologyDomain {
	domains := make([]v1beta1.TopologyDomain, 1+c.Intn(4))
	for i := range domains {
		domains[i].Count = pick[int32](c, 1, 2)
		for range levels {
			domains[i].Values = append(domains[i].Values, pick(c, "a", "b", ""))
		}
	}
	return domains
}

// without fills a struct but for the fields that the other version has no place for.
func without[T any](names ...string) func(*T, randfill.Continue) {
	return func(value *T, c randfill.Continue) {
		c.FillNoCustom(value)
		for _, name := range names {
			reflect.ValueOf(value).Elem().FieldByName(name).SetZero()
		}
	}
}

// representable keeps random objects to what admission accepts and both versions can hold.
var representable = []any{
	func(m *metav1.ObjectMeta, c randfill.Continue) {
		c.Fill(&m.Name)
		c.Fill(&m.Labels)
		c.Fill(&m.Annotations)
	},
	func(t *metav1.Time, c randfill.Continue) { *t = metav1.Unix(c.Int63n(1<<31), 0) },
	func(q *resource.Quantity, c randfill.Continue) {
		*q = *resource.NewMilliQuantity(c.Int63n(1e9), resource.DecimalSI)
	},
	func(t *corev1.PodTemplateSpec, c randfill.Continue) {
		c.Fill(&t.Labels)
		c.Fill(&t.Spec.PriorityClassName)
	},

	without[kueue.ClusterQueueSpec]("ConcurrentAdmissionPolicy"),
	without[kueue.WorkloadSpec]("PreemptionGates"),
	without[kueue.WorkloadStatus]("PreemptionGates"),
	func(s *kueue.AdmissionChecksStrategy, c randfill.Continue) {
		s.AdmissionChecks = make([]kueue.AdmissionCheckRule, 1+c.Intn(2))
		for i := range s.AdmissionChecks {
			c.Fill(&s.AdmissionChecks[i].Name)
			s.AdmissionChecks[i].OnFlavors = pick(c, nil, []string{"f"})
		}
	},
	func(r *kueue.PriorityClassRef, c randfill.Continue) {
		*r = pick(c, kueue.PriorityClassRef{Group: "scheduling.k8s.io", Kind: "PriorityClass", Name: "a"},
			kueue.PriorityClassRef{Group: "kueue.x-k8s.io", Kind: "WorkloadPriorityClass", Name: "b"})
	},
	func(a *kueue.TopologyAssignment, c randfill.Continue) {
		a.Levels = make([]string, 1+c.Intn(3))
		a.Slices = []kueue.TopologySlice{sliceOf(randomDomains(c, len(a.Levels)))}
	},

	without[v1beta1.LocalQueueStatus]("Flavors"),
	func(s *v1beta1.ClusterQueueStatus, c randfill.Continue) {
		without[v1beta1.ClusterQueueStatus]("PendingWorkloadsStatus")(s, c)
		if s.FairSharing != nil {
			s.FairSharing.AdmissionFairSharingStatus = nil
		}
	},
	func(s *v1beta1.AdmissionCheckSpec, c randfill.Continue) {
		c.FillNoCustom(s)
		s.RetryDelayMinutes = new(int64(defaultRetryDelay))
	},
	func(s *v1beta1.ClusterQueueSpec, c randfill.Continue) {
		without[v1beta1.ClusterQueueSpec](pick(c, "AdmissionChecks", "AdmissionChecksStrategy"))(s, c)
	},
	func(s *v1beta1.AdmissionChecksStrategy, c randfill.Continue) {
		c.Fill((*kueue.AdmissionChecksStrategy)(s))
	},
	func(s *v1beta1.WorkloadSpec, c randfill.Continue) {
		c.FillNoCustom(s)
		if s.PriorityClassSource = ""; s.PriorityClassName != "" {
			s.PriorityClassSource = pick(c, v1beta1.WorkloadPriorityClassSource, v1beta1.PodPriorityClassSource)
		}
	},
	func(a *v1beta1.TopologyAssignment, c randfill.Continue) {
		a.Levels = make([]string, 1+c.Intn(3))
		a.Domains = randomDomains(c, len(a.Levels))
	},
}
