package controlplane

import (
	"context"
	"fmt"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"k8s.io/apiserver/pkg/util/filesystem"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

const authenticationKind = "AuthenticationConfiguration"

// authentication makes the file that the API server reads from the operator's, if there is one.
type authentication struct {
	source, target string
}

func (a authentication) write() error {
	config := apiserverv1.AuthenticationConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: apiserverv1.SchemeGroupVersion.String(), Kind: authenticationKind},
	}
	if a.source != "" {
		content, err := os.ReadFile(a.source)
		if err != nil {
			return fmt.Errorf("--authentication-config: %w", err)
		}
		// The older versions have the same fields.
		config = apiserverv1.AuthenticationConfiguration{}
		if err := yaml.UnmarshalStrict(content, &config); err != nil {
			return fmt.Errorf("--authentication-config %s: %w", a.source, err)
		}
		if config.Kind != authenticationKind || config.GroupVersionKind().Group != apiserverv1.GroupName {
			return fmt.Errorf("--authentication-config %s is not an %s of %s", a.source, authenticationKind, apiserverv1.SchemeGroupVersion)
		}
	}
	if config.Anonymous == nil {
		// Anonymous requests reach only these paths, whatever RBAC grants.
		config.Anonymous = &apiserverv1.AnonymousAuthConfig{
			Enabled: true,
			Conditions: []apiserverv1.AnonymousAuthCondition{
				{Path: "/healthz"}, {Path: "/livez"}, {Path: "/readyz"}, {Path: clusterInfoPath},
			},
		}
	}
	content, err := yaml.Marshal(config)
	if err != nil {
		return err
	}
	return datadir.WriteFile(a.target, content)
}

// follow passes on changes until ctx ends. The API server validates them, and keeps the last that was valid.
func (a authentication) follow(ctx context.Context) {
	if a.source == "" {
		return
	}
	report := func(err error) {
		if err != nil {
			klog.FromContext(ctx).Error(err, "Cannot reload the authentication configuration")
		}
	}
	filesystem.WatchUntil(ctx, time.Minute, a.source, func() { report(a.write()) }, report)
}
