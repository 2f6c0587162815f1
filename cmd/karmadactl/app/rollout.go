package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/kubectl/pkg/util/completion"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

func newRollout(hub *hub) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow and steer the staged rollout of an object",
		Long:  "Follow and steer the staged rollout of an object whose propagation policy has spec.rollout.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	verbs := append(rolloutRequests(hub), newRolloutStatus(hub), newRolloutHistory(hub))
	for _, verb := range verbs {
		verb.ValidArgsFunction = completion.ResourceTypeAndNameCompletionFunc(hub.factory)
		verb.Args = func(cmd *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return fmt.Errorf("%s takes one object, as KIND/NAME; see '%s --help'", cmd.Name(), cmd.CommandPath())
			}
			return nil
		}
	}
	cmd.AddCommand(needingHub(hub, verbs...)...)
	return cmd
}

// staged is an object on the hub, with the way to its binding.
type staged struct {
	// name is as in deployment.apps/web.
	name      string
	template  *unstructured.Unstructured
	templates dynamic.ResourceInterface
	bindings  dynamic.ResourceInterface
}

func (h *hub) staged(args []string) (*staged, error) {
	namespace, _, err := h.flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	infos, err := h.factory.NewBuilder().Unstructured().NamespaceParam(namespace).DefaultNamespace().
		ResourceTypeOrNameArgs(false, args...).SingleResourceType().Latest().Do().Infos()
	if err != nil {
		return nil, err
	}
	if len(infos) != 1 {
		return nil, errors.New("name one object, as KIND/NAME")
	}
	api, err := h.factory.DynamicClient()
	if err != nil {
		return nil, err
	}
	info, bindings := infos[0], "resourcebindings"
	template := info.Object.(*unstructured.Unstructured)
	if template.GetNamespace() == "" {
		bindings = "clusterresourcebindings"
	}
	return &staged{
		name:     strings.ToLower(info.Mapping.GroupVersionKind.GroupKind().String()) + "/" + info.Name,
		template: template, templates: api.Resource(info.Mapping.Resource).Namespace(template.GetNamespace()),
		bindings: api.Resource(workv1alpha2.GroupVersion.WithResource(bindings)).Namespace(template.GetNamespace()),
	}, nil
}

// decode returns nil for another object's binding.
func (s *staged) decode(obj *unstructured.Unstructured) (*binding.Binding, error) {
	b := &binding.Binding{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, b); err != nil {
		return nil, fmt.Errorf("reading the binding %s: %w", obj.GetName(), err)
	}
	if binding.Key(b) != object.KeyOf(s.template) {
		return nil, nil
	}
	return b, nil
}

// binding returns the object's binding, or nil and the name that it would get.
func (s *staged) binding(ctx context.Context) (*binding.Binding, string, error) {
	key := object.KeyOf(s.template)
	free := key.UniqueName()
	for _, name := range []string{key.UniqueName(), key.BindingName()} {
		obj, err := s.bindings.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			free = name
			continue
		} else if err != nil {
			return nil, "", err
		}
		if b, err := s.decode(obj); b != nil || err != nil {
			return b, name, err
		}
	}
	return nil, free, nil
}

// current returns the object's binding, which has a rollout.
func (s *staged) current(ctx context.Context) (*binding.Binding, error) {
	b, _, err := s.binding(ctx)
	switch {
	case err != nil:
		return nil, err
	case b == nil:
		return nil, s.errUnplaced()
	case b.Spec.Rollout == nil:
		return nil, s.errUnstaged()
	}
	return b, nil
}

func (s *staged) errUnplaced() error {
	return fmt.Errorf("%s has no binding; '%s why' says which policy would select it", s.name, program)
}

func (s *staged) errUnstaged() error {
	return fmt.Errorf("%s has no staged rollout: its policy has no spec.rollout, or it is a job or a pod", s.name)
}

// follow shows each version of a binding to done, also across a restart of the hub.
func (s *staged) follow(ctx context.Context, name string, done func(*binding.Binding) (bool, error)) error {
	selector := fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = selector
			return s.bindings.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = selector
			return s.bindings.Watch(ctx, options)
		},
	}
	// The informer would retry a rejection for ever.
	if _, err := source.ListWithContext(ctx, metav1.ListOptions{}); err != nil {
		return err
	}
	_, err := watchtools.UntilWithSync(ctx, source, &unstructured.Unstructured{}, nil, func(event watch.Event) (bool, error) {
		b, err := s.decode(event.Object.(*unstructured.Unstructured))
		switch {
		case b == nil || b.Spec.Resource.UID != s.template.GetUID():
			return false, err
		case event.Type == watch.Deleted:
			return false, fmt.Errorf("the binding of %s was deleted", s.name)
		}
		return done(b)
	})
	return err
}

// accepted reports whether a binding is about the object as it was read, or about a later version.
func (s *staged) accepted(b *binding.Binding) bool {
	if order, err := resourceversion.CompareResourceVersion(b.Spec.Resource.ResourceVersion, s.template.GetResourceVersion()); err == nil && order >= 0 {
		return true
	}
	if b.Spec.Resource.APIVersion != s.template.GetAPIVersion() {
		// The hash is of another version of the kind.
		return b.Spec.Rollout == nil || rollout.Latest(b.Spec.Rollout).TemplateGeneration >= s.template.GetGeneration()
	}
	content, err := binding.Read(s.template, interpreter.BuiltIn)
	return err != nil || !rollout.Stageable(content) || content.Hash == b.Spec.TemplateHash
}

// claimed reports whether a policy has taken the object, so that a binding is on its way.
func (s *staged) claimed() bool { return match.ClaimOn(s.template) != match.Claim{} }
