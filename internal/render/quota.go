package render

import (
	"k8s.io/apimachinery/pkg/util/sets"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// assigned returns the clusters that should have a ResourceQuota for in.Quota.
func (in Input) assigned() sets.Set[string] { return nil }

// addAssigned adds a Work for each of them, unless the cluster has one already.
func (in Input) addAssigned(map[string]*workv1alpha1.Work) {}
