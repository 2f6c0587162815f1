package override

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
)

const (
	labelsPath      = "/metadata/labels"
	annotationsPath = "/metadata/annotations"
)

// draft is a manifest while a rule changes it.
type draft struct {
	original *unstructured.Unstructured
	target   Target
	content  map[string]any
	// left is shared by all rules of the copy.
	left *allowance
	// removed holds what cluster-wide rules have taken out, by the operation's location. wide is set while one applies.
	removed map[location][]any
	wide    bool
}

// location is a path in the object or, if field is set, in the document that this field holds.
type location struct{ field, path string }

// onRemove returns the function that records removals from the object, or from the document in a field.
func (d *draft) onRemove(field string) removedFunc {
	return func(path string, value any) {
		if at := (location{field, path}); d.wide {
			d.removed[at] = append(d.removed[at], value)
		}
	}
}

// Count returns how many operations the overriders hold.
func Count(o *policyv1alpha1.Overriders) int {
	count := len(o.ImageOverrider) + len(o.CommandOverrider) + len(o.ArgsOverrider) +
		len(o.LabelsOverrider) + len(o.AnnotationsOverrider) + len(o.Plaintext)
	for _, field := range o.FieldOverrider {
		count += max(1, len(field.JSON)+len(field.YAML))
	}
	return count
}

func (d *draft) apply(o *policyv1alpha1.Overriders) error {
	var err error
	each := func(name string, count int, run func(i int) error) {
		for i := 0; i < count && err == nil; i++ {
			if err = d.left.spend(operationCost); err == nil {
				err = run(i)
			}
			if err != nil {
				err = fmt.Errorf("%s[%d]: %w", name, i, err)
			}
		}
	}
	each("imageOverrider", len(o.ImageOverrider), func(i int) error { return d.images(o.ImageOverrider[i]) })
	each("commandOverrider", len(o.CommandOverrider), func(i int) error { return d.list("command", o.CommandOverrider[i]) })
	each("argsOverrider", len(o.ArgsOverrider), func(i int) error { return d.list("args", o.ArgsOverrider[i]) })
	each("labelsOverrider", len(o.LabelsOverrider), func(i int) error { return d.metadata(labelsPath, o.LabelsOverrider[i]) })
	each("annotationsOverrider", len(o.AnnotationsOverrider), func(i int) error { return d.metadata(annotationsPath, o.AnnotationsOverrider[i]) })
	each("fieldOverrider", len(o.FieldOverrider), func(i int) error { return d.field(o.FieldOverrider[i]) })
	each("plaintext", len(o.Plaintext), func(i int) error { return d.plaintext(o.Plaintext[i]) })
	return err
}

func (d *draft) kind() schema.GroupKind { return d.original.GroupVersionKind().GroupKind() }

func (d *draft) patch(operator policyv1alpha1.Operator, path string, value any) error {
	if err := d.left.spend(operationCost + copyCost(d.content, path)); err != nil {
		return err
	}
	patched, err := patch(d.content, operator, path, value)
	if err != nil {
		return err
	}
	d.content, _ = patched.(map[string]any)
	if err := d.check(); err != nil {
		return fmt.Errorf("%s %q: %w", operator, path, err)
	}
	return nil
}

// rewrite changes the string at a path.
func (d *draft) rewrite(path string, change func(string) (string, error)) error {
	value, err := get(d.content, path)
	text, isText := value.(string)
	if err == nil && !isText {
		err = errors.New("it is not a string")
	}
	if err == nil {
		err = d.left.spend(len(text))
	}
	if err == nil {
		text, err = change(text)
	}
	if err != nil {
		return fmt.Errorf("%q: %w", path, err)
	}
	return d.patch(policyv1alpha1.OperatorReplace, path, text)
}

// containers visits the regular containers, each with the pointer to it.
func (d *draft) containers(visit func(path string, container map[string]any) error) error {
	kind := interpreter.Lookup(d.kind())
	if kind.PodSets == nil || kind.SkipContainerOverrides {
		return nil
	}
	for _, set := range kind.PodSets(d.content) {
		path := ""
		for _, key := range slices.Concat(set.Template, []string{"spec", "containers"}) {
			path += "/" + escape.Replace(key)
		}
		items := interpreter.Fields(d.content).Child(set.Template...).List("spec", "containers")
		if err := d.left.spend(entryCost * len(items)); err != nil {
			return err
		}
		for i, item := range items {
			if err := visit(fmt.Sprintf("%s/%d", path, i), interpreter.AsFields(item)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *draft) images(o policyv1alpha1.ImageOverrider) error {
	change := func(path string) error {
		// One value goes into each container.
		if err := d.left.spend(len(o.Value)); err != nil {
			return err
		}
		return d.rewrite(path, func(reference string) (string, error) { return parseImage(reference).with(o).String(), nil })
	}
	if o.Predicate != nil {
		return change(o.Predicate.Path)
	}
	return d.containers(func(path string, container map[string]any) error {
		if container["image"] == nil {
			return nil
		}
		return change(path + "/image")
	})
}

func (d *draft) list(name string, o policyv1alpha1.ListOverrider) error {
	return d.containers(func(path string, container map[string]any) error {
		if container["name"] != o.ContainerName {
			return nil
		}
		before, _ := container[name].([]any)
		if err := d.left.spend(listCost(before, o.Value)); err != nil {
			return err
		}
		items := slices.Clone(before)
		if o.Operator == policyv1alpha1.OperatorAdd {
			items = slices.Grow(items, len(o.Value))
			for _, value := range o.Value {
				items = append(items, value)
			}
		} else {
			unwanted := sets.New(o.Value...)
			items = slices.DeleteFunc(items, func(item any) bool {
				text, isText := item.(string)
				return isText && unwanted.Has(text)
			})
		}
		switch len(items) {
		case len(before):
			return nil
		case 0:
			return d.patch(policyv1alpha1.OperatorRemove, path+"/"+name, nil)
		}
		return d.patch(policyv1alpha1.OperatorAdd, path+"/"+name, items)
	})
}

func listCost(items []any, values []string) int {
	cost := limits.Size(items)
	for _, value := range values {
		cost += entryCost + len(value)
	}
	return cost
}

func (d *draft) metadata(path string, o policyv1alpha1.MapOverrider) error {
	value, _ := get(d.content, path)
	before, _ := value.(map[string]any)
	cost := entryCost * len(before)
	for key, text := range o.Value {
		cost += entryCost + len(key) + len(text)
	}
	if err := d.left.spend(cost); err != nil {
		return err
	}
	values := make(map[string]any, len(before)+len(o.Value))
	maps.Copy(values, before)
	for key, text := range o.Value {
		switch _, exists := values[key]; {
		case o.Operator == policyv1alpha1.OperatorRemove:
			delete(values, key)
		case exists || o.Operator == policyv1alpha1.OperatorAdd:
			values[key] = text
		}
	}
	return d.patch(policyv1alpha1.OperatorAdd, path, values)
}

func (d *draft) field(o policyv1alpha1.FieldOverrider) error {
	return d.rewrite(o.FieldPath, func(text string) (string, error) {
		if len(o.YAML) > 0 {
			return patchYAML(text, o.YAML, d.left, d.onRemove(o.FieldPath))
		}
		return patchJSON(text, o.JSON, d.left, d.onRemove(o.FieldPath))
	})
}

func (d *draft) plaintext(o policyv1alpha1.PlaintextOverrider) error {
	if err := d.left.spend(len(o.Value.Raw)); err != nil {
		return err
	}
	value, err := decode(o.Value)
	if err != nil {
		return err
	}
	if o.Operator == policyv1alpha1.OperatorRemove {
		gone, _ := get(d.content, o.Path)
		d.onRemove("")(o.Path, gone)
	}
	return d.patch(o.Operator, o.Path, value)
}
