package harness

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

// Latest observes what a server has under the kind and name of obj.
func Latest[T client.Object](server *Server, obj T) func() (T, error) {
	return func() (T, error) {
		found := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(T)
		found.GetObjectKind().SetGroupVersionKind(KindOf(obj))
		return found, server.Get(suiteContext, client.ObjectKeyFromObject(obj), found)
	}
}

// List observes a server's objects of one type, as in List[corev1.Pod](server).
func List[T any, P interface {
	*T
	client.Object
}](server *Server, options ...client.ListOption) func() ([]T, error) {
	return func() ([]T, error) {
		kind := KindOf(P(new(T)))
		list, err := Scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err != nil {
			return nil, err
		}
		err = server.List(suiteContext, list.(client.ObjectList), options...)
		return reflect.ValueOf(list).Elem().FieldByName("Items").Interface().([]T), err
	}
}

// Across observes one value of an object on several servers, as in "1/2/3". A server without the object shows as "-".
func Across[T client.Object](obj T, read func(T) any, servers ...*Server) func() (string, error) {
	return func() (string, error) {
		var values []string
		for _, server := range servers {
			switch found, err := Latest(server, obj)(); {
			case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
				values = append(values, "-")
			case err != nil:
				return "", fmt.Errorf("%s: %w", server.Name, err)
			default:
				values = append(values, fmt.Sprint(read(found)))
			}
		}
		return strings.Join(values, "/"), nil
	}
}

// Events observes Events, each as "Type Reason: Message".
func (s *Server) Events(options ...client.ListOption) func() ([]string, error) {
	return func() (lines []string, _ error) {
		events, err := List[corev1.Event](s, options...)()
		for _, event := range events {
			lines = append(lines, event.Type+" "+event.Reason+": "+event.Message)
		}
		return lines, err
	}
}

// Withdrawals observes a hub's Withdrawals of objects in a namespace.
func (s *Server) Withdrawals(ns Namespace) func() ([]flotillav1alpha1.Withdrawal, error) {
	return func() ([]flotillav1alpha1.Withdrawal, error) {
		all, err := List[flotillav1alpha1.Withdrawal](s)()
		return slices.DeleteFunc(all, func(w flotillav1alpha1.Withdrawal) bool { return w.Spec.Resource.Namespace != string(ns) }), err
	}
}

// Metrics returns the lines of /metrics that start with a prefix.
func (s *Server) Metrics(prefix string) ([]string, error) {
	response, err := Fetch(suiteContext, s.Config, "/metrics")
	if err == nil && response.Code != http.StatusOK {
		err = fmt.Errorf("/metrics answered %d: %s", response.Code, response.Body)
	}
	return slices.DeleteFunc(strings.Split(response.Body, "\n"), func(line string) bool { return !strings.HasPrefix(line, prefix) }), err
}

// HaveCondition matches any object with such a condition in its status. The rest are matched against the condition.
func HaveCondition(name string, status metav1.ConditionStatus, rest ...types.GomegaMatcher) types.GomegaMatcher {
	rest = append(rest, gomega.HaveField("Type", gomega.BeEquivalentTo(name)), gomega.HaveField("Status", gomega.BeEquivalentTo(status)))
	return gomega.HaveField("Status.Conditions", gomega.ContainElement(gomega.And(rest...)))
}
