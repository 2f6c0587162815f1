package override

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

const (
	// ConfinedAnnotation is "true" on an OverridePolicy whose spec was last written by a user who may not write
	// ClusterOverridePolicies. Only admission sets and clears it.
	ConfinedAnnotation = "flotilla.dev/confined"
	// OverridableAnnotation set to "true" on a ClusterOverridePolicy makes what it writes a default, which a confined
	// policy may change too.
	OverridableAnnotation = "flotilla.dev/overridable"
)

// Mark returns whichever of those annotations applies to a policy of its kind, if it has it, or nothing.
func Mark(policy *Policy) string {
	mark := ConfinedAnnotation
	if policy.Namespace == "" {
		mark = OverridableAnnotation
	}
	if policy.Annotations[mark] != "true" {
		return ""
	}
	return mark
}

// checkUndone rejects what a confined policy has made of a draft, if that no longer shows what the cluster-wide rules did.
func (r Rules) checkUndone(policy *Policy, before, after *draft) error {
	for _, rule := range r.Applied {
		if rule.Policy.Namespace != "" {
			break
		}
		switch operation := undone(rule, before, after); {
		case *after.left < 0:
			return Rejection([]*Policy{policy}, errTooMuchText.Error())
		case operation != "":
			return Rejection([]*Policy{policy}, "it undoes "+operation+", which does not have the annotation "+OverridableAnnotation+"=true")
		}
	}
	return nil
}

// undone names an operation of a cluster-wide rule whose effect one draft shows and a later one does not, or nothing.
func undone(rule Applied, before, after *draft) string {
	if Mark(rule.Policy) == OverridableAnnotation {
		return ""
	}
	had, has := before.effects(rule.Overriders), after.effects(rule.Overriders)
	for i := range had {
		if had[i].shows && !has[i].shows {
			return fmt.Sprintf("%s, %s.overriders.%s[%d]", Describe(rule.Policy), rule.field(), had[i].overrider, had[i].index)
		}
	}
	return ""
}

// effect is whether a draft shows what one operation does.
type effect struct {
	overrider string
	index     int
	shows     bool
}

func (d *draft) effects(o *policyv1alpha1.Overriders) (all []effect) {
	each := func(name string, count int, shows func(i int) bool) {
		for i := range count {
			all = append(all, effect{name, i, d.left.spend(operationCost) == nil && shows(i)})
		}
	}
	each("imageOverrider", len(o.ImageOverrider), func(i int) bool { return d.showsImage(o.ImageOverrider[i]) })
	each("commandOverrider", len(o.CommandOverrider), func(i int) bool { return d.showsList("command", o.CommandOverrider[i]) })
	each("argsOverrider", len(o.ArgsOverrider), func(i int) bool { return d.showsList("args", o.ArgsOverrider[i]) })
	each("labelsOverrider", len(o.LabelsOverrider), func(i int) bool { return d.showsMetadata(labelsPath, o.LabelsOverrider[i]) })
	each("annotationsOverrider", len(o.AnnotationsOverrider), func(i int) bool { return d.showsMetadata(annotationsPath, o.AnnotationsOverrider[i]) })
	each("fieldOverrider", len(o.FieldOverrider), func(i int) bool { return d.showsField(o.FieldOverrider[i]) })
	each("plaintext", len(o.Plaintext), func(i int) bool {
		return d.showsPatch("", d.content, policyv1alpha1.DocumentPatch{SubPath: o.Plaintext[i].Path, Operator: o.Plaintext[i].Operator, Value: o.Plaintext[i].Value})
	})
	return all
}

func (d *draft) showsImage(o policyv1alpha1.ImageOverrider) bool {
	shows := true
	look := func(value any) {
		reference, _ := value.(string)
		is := parseImage(reference)
		part := map[policyv1alpha1.ImageComponent]string{
			policyv1alpha1.ImageRegistry: is.registry, policyv1alpha1.ImageRepository: is.repository, policyv1alpha1.ImageTag: cmp.Or(is.tag, is.digest),
		}[o.Component]
		shows = shows && d.left.spend(len(reference)) == nil &&
			(is.with(o) == is || o.Operator == policyv1alpha1.OperatorAdd && strings.HasSuffix(part, o.Value))
	}
	if o.Predicate != nil {
		value, _ := get(d.content, o.Predicate.Path)
		look(value)
		return shows
	}
	return d.containers(func(_ string, container map[string]any) error {
		if container["image"] != nil {
			look(container["image"])
		}
		return nil
	}) == nil && shows
}

func (d *draft) showsList(name string, o policyv1alpha1.ListOverrider) bool {
	// A container that is renamed would escape the rule.
	shows, found := true, false
	return d.containers(func(_ string, container map[string]any) error {
		if container["name"] != o.ContainerName {
			return nil
		}
		found = true
		items, _ := container[name].([]any)
		present := sets.New[string]()
		for _, item := range items {
			if text, isText := item.(string); isText {
				present.Insert(text)
			}
		}
		if o.Operator == policyv1alpha1.OperatorAdd {
			shows = shows && present.HasAll(o.Value...)
		} else {
			shows = shows && !present.HasAny(o.Value...)
		}
		return d.left.spend(listCost(items, o.Value))
	}) == nil && shows && found
}

func (d *draft) showsMetadata(path string, o policyv1alpha1.MapOverrider) bool {
	value, _ := get(d.content, path)
	values, _ := value.(map[string]any)
	for key, text := range o.Value {
		value, exists := values[key]
		if removes := o.Operator == policyv1alpha1.OperatorRemove; removes && exists ||
			!removes && value != text && (exists || o.Operator == policyv1alpha1.OperatorAdd) {
			return false
		}
	}
	return true
}

func (d *draft) showsField(o policyv1alpha1.FieldOverrider) bool {
	value, err := get(d.content, o.FieldPath)
	text, _ := value.(string)
	if err = cmp.Or(err, d.left.spend(len(text))); err == nil && len(o.YAML) > 0 {
		text, err = onlyDocument(text, d.left)
	}
	if err != nil {
		return false
	}
	document, err := patchDocument(text, nil, d.left, nil)
	return err == nil && !slices.ContainsFunc(slices.Concat(o.JSON, o.YAML), func(p policyv1alpha1.DocumentPatch) bool { return !d.showsPatch(o.FieldPath, document, p) })
}

// showsPatch finds an item of a list wherever it has moved to. field is empty if the document is the object itself.
func (d *draft) showsPatch(field string, document any, p policyv1alpha1.DocumentPatch) bool {
	wanted, err := decode(p.Value)
	if cmp.Or(err, d.left.spend(len(p.Value.Raw)+copyCost(document, p.SubPath))) != nil {
		return false
	}
	removes, extensible := p.Operator == policyv1alpha1.OperatorRemove, p.Operator == policyv1alpha1.OperatorAdd
	parent, _ := get(document, p.SubPath[:max(0, strings.LastIndexByte(p.SubPath, '/'))])
	if items, isList := parent.([]any); isList && p.SubPath != "" {
		has := func(value any) bool {
			return slices.ContainsFunc(items, func(item any) bool { return includes(item, value, extensible || removes) })
		}
		if removes {
			return !slices.ContainsFunc(d.removed[location{field, p.SubPath}], has)
		}
		return has(wanted)
	}
	value, err := get(document, p.SubPath)
	if removes {
		return err != nil
	}
	return includes(value, wanted, extensible)
}

// includes reports whether a value has all that wanted has. Its maps may have more keys, and if it is extensible its
// lists may have more items.
func includes(value, wanted any, extensible bool) bool {
	switch wanted := wanted.(type) {
	case map[string]any:
		fields, isMap := value.(map[string]any)
		for key, field := range wanted {
			isMap = isMap && includes(fields[key], field, extensible)
		}
		return isMap
	case []any:
		items, isList := value.([]any)
		found := 0
		for _, item := range items {
			if found < len(wanted) && includes(item, wanted[found], extensible) {
				found++
			}
		}
		return isList && found == len(wanted) && (extensible || len(items) == found)
	case int64, float64:
		// A document's numbers are kept as text.
		return reflect.ValueOf(value).Kind() != reflect.Map && reflect.ValueOf(value).Kind() != reflect.Slice && fmt.Sprint(value) == fmt.Sprint(wanted)
	}
	return value == wanted
}
