package propagation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/explain"
)

// needs returns what the template refers to, whether or not its policy takes that along.
func (p *pass) needs() []explain.Need {
	if p.content == nil || p.key.Namespace == "" {
		return nil
	}
	// If it matters that these fail, the copies are held and say so.
	asked, _ := p.content.Rules.Dependencies(p.template)
	declared, _ := dependency.Declare(p.key, asked)
	var needs []explain.Need
	for _, need := range declared.Needs {
		named := explain.Reference{APIVersion: need.Kind.GroupVersion().String(), Kind: need.Kind.Kind, Namespace: p.key.Namespace}
		keys := p.dependencies.meeting(need, p.key.Namespace)
		if len(keys) == 0 {
			needs = append(needs, explain.Need{Object: named, Selector: need.Selector.String(), Absent: true})
		}
		slices.SortFunc(keys, func(a, b object.Key) int { return cmp.Compare(a.Name, b.Name) })
		for _, key := range slices.Compact(keys) {
			named.Name = key.Name
			state := p.templates.Get(key).State
			needs = append(needs, explain.Need{Object: named, Binding: p.bindings.Get(key), Absent: state == templates.Absent || state == templates.Unserved})
		}
	}
	return needs
}

// parents returns the objects behind the binding's requiredBy.
func (p *pass) parents() []explain.Parent {
	var parents []explain.Parent
	for _, entry := range p.binding.Spec.RequiredBy {
		if name, isWorkload := strings.CutPrefix(entry.Name, queuegate.RequiredByPrefix); isWorkload {
			parents = append(parents, explain.Parent{Object: explain.WorkloadReference(p.key.Namespace, name), Clusters: len(entry.Clusters)})
			continue
		}
		key, _ := p.dependencies.index.Parent(p.key.Namespace, entry.Name)
		if b := p.bindings.Get(key); b != nil {
			parents = append(parents, explain.Parent{Object: templateOf(b), Clusters: len(entry.Clusters)})
		}
	}
	return parents
}

// goneWithout returns the placed objects that refer to the template and do not take it along. It reads a whole
// namespace, so it runs no script.
func (p *pass) goneWithout() []explain.Parent {
	var parents []explain.Parent
	refers := func(d interpreter.Dependency) bool {
		return object.KeyOfReference(explain.Reference{APIVersion: d.APIVersion, Kind: d.Kind, Namespace: cmp.Or(d.Namespace, p.key.Namespace), Name: d.Name}) == p.key
	}
	for _, key := range p.bindings.Keys() {
		if key.Namespace != p.key.Namespace || key.Namespace == "" {
			continue
		}
		if b, template := p.bindings.Get(key), p.templates.Get(key).Newest; b != nil && template != nil && !b.Spec.PropagateDeps {
			if asked, _ := interpreter.BuiltIn.Dependencies(template); slices.ContainsFunc(asked, refers) {
				parents = append(parents, explain.Parent{Object: templateOf(b), Alone: b})
			}
		}
	}
	slices.SortFunc(parents, func(a, b explain.Parent) int { return cmp.Compare(a.Alone.Name, b.Alone.Name) })
	return parents
}

func templateOf(b *binding.Binding) explain.Reference {
	return explain.Reference{APIVersion: b.Spec.Resource.APIVersion, Kind: b.Spec.Resource.Kind, Namespace: b.Namespace, Name: b.Spec.Resource.Name}
}
