package apiserver

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/admission"
	mutatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	validatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	mutatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/mutating"
	validatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/validating"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// exemptOwnWrites lets the server's own writes skip users' webhooks, and those of its own objects their policies too.
// Either could otherwise stop a hub, or keep it from starting so that nobody could remove the cause.
func exemptOwnWrites(plugin admission.Interface, name string) admission.Interface {
	switch name {
	case mutatingwebhook.PluginName, validatingwebhook.PluginName:
		return exemptingPlugin{plugin, byServer}
	case mutatingpolicy.PluginName, validatingpolicy.PluginName:
		return exemptingPlugin{plugin, func(a admission.Attributes) bool { return byServer(a) && ofServer(a) }}
	}
	return plugin
}

func byServer(a admission.Attributes) bool {
	return a.GetUserInfo() != nil && a.GetUserInfo().GetName() == user.APIServerUser
}

func ofServer(a admission.Attributes) bool {
	written := a.GetObject()
	if a.GetOperation() == admission.Delete {
		written = a.GetOldObject()
	}
	obj, err := meta.Accessor(written)
	return err == nil && object.Reserved(
		object.Key{Group: a.GetKind().Group, Kind: a.GetKind().Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}, obj.GetLabels())
}

type exemptingPlugin struct {
	admission.Interface
	exempt func(admission.Attributes) bool
}

// Admit implements admission.MutationInterface.
func (e exemptingPlugin) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if plugin, mutates := e.Interface.(admission.MutationInterface); mutates && !e.exempt(a) {
		return plugin.Admit(ctx, a, o)
	}
	return nil
}

// Validate implements admission.ValidationInterface.
func (e exemptingPlugin) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if plugin, validates := e.Interface.(admission.ValidationInterface); validates && !e.exempt(a) {
		return plugin.Validate(ctx, a, o)
	}
	return nil
}
