package apiserver

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
)

func TestPassedListsKeepTheServersOwnEntries(t *testing.T) {
	o := options.NewServerRunOptions()
	o.Authorization.Modes = []string{"RBAC"}
	o.Authentication.ServiceAccounts.Issuers = []string{tokenIssuer}
	o.Admission.GenericAdmission.DisablePlugins = []string{"ServiceAccount", "ResourceQuota"}
	err := Settings{Args: []string{
		"authorization-mode=Webhook", "service-account-issuer=https://hub.example", "api-audiences=mine",
		"disable-admission-plugins=ResourceQuota,Priority", "--disable-admission-plugins=LimitRanger",
	}}.applyTo(o)
	if err != nil {
		t.Fatal(err)
	}
	got := [][]string{o.Authorization.Modes, o.Authentication.ServiceAccounts.Issuers, o.Authentication.APIAudiences, o.Admission.GenericAdmission.DisablePlugins}
	want := [][]string{{"Webhook", "RBAC"}, {"https://hub.example", tokenIssuer}, {"mine", tokenIssuer}, {"ResourceQuota", "Priority", "LimitRanger", "ServiceAccount"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
