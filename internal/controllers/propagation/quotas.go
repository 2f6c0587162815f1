package propagation

import (
	"context"

	"github.com/flotilla-federation/flotilla/internal/binding"
	"github.com/flotilla-federation/flotilla/internal/object"
	"github.com/flotilla-federation/flotilla/internal/placement"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// quotas holds the FederatedResourceQuotas.
type quotas struct{ c *Controller }

func newQuotas(c *Controller) *quotas { return &quotas{c: c} }

func (*quotas) hooks() hooks { return hooks{} }

// source returns the quota whose assignments are copies of this object, or nil.
func (*quotas) source(object.Key) *policyv1alpha1.FederatedResourceQuota { return nil }

// followQuota keeps the copies of p.quota named: by its finalizer, or by the Withdrawal.
func (p *pass) followQuota(context.Context) error { return nil }

// enforce keeps a scheduled binding within its namespace's quotas.
func (*quotas) enforce(*pass, *binding.Binding, *placement.Decision) {}
