package match

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

// Matching does not look at clusters. It grows with the policies, of which a fleet often has one for each cluster.
func BenchmarkChoose(b *testing.B) {
	for _, size := range []int{10, 100, 1000} {
		for _, c := range []struct {
			name    string
			selects func(app string) selector
		}{
			{"name", func(app string) selector { return selector{APIVersion: "apps/v1", Kind: "Deployment", Name: app} }},
			{"labels", labelledAs},
		} {
			index, template := NewIndex(), web()
			for i := range size {
				app := fmt.Sprint("app-", i)
				if i == 0 {
					app = "web"
				}
				index.Set(types.NamespacedName{Namespace: "shop", Name: app}, policy("shop", app, 0, c.selects(app)))
			}
			b.Run(fmt.Sprintf("%s/policies=%d", c.name, size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if chosen := Choose(template, index.Candidates(template.Key)); chosen == nil || chosen.Policy.Name != "web" {
						b.Fatalf("chose %v", chosen)
					}
				}
			})
		}
	}
}
