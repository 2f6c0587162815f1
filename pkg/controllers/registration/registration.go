package registration

import (
	"context"
	"errors"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// AgentFilter checks the requests of agents, so it runs in every replica of a hub.
type AgentFilter struct {
	hub           reviewer
	registrations registrations
}

// NewAgentFilter returns a filter that answers agents with 503 until Start. live must not read from a cache.
func NewAgentFilter(live client.Client) *AgentFilter { return &AgentFilter{hub: reviewer{live}} }

// Add registers the controllers with a manager. live must not read from a cache.
func Add(ctx context.Context, mgr manager.Manager, live client.Client) error {
	// Tokens get their rights before the hub is ready, so a member can register at once. The controller retries a failure.
	_, _ = rbacReconciler{live}.Reconcile(ctx, tokenRequest)
	approvals := builder.ControllerManagedBy(mgr).Named("agent-certificates").For(&certificatesv1.CertificateSigningRequest{})
	return errors.Join(approvals.Complete(approver{reviewer: reviewer{live}, cache: mgr.GetClient()}), addRBAC(mgr))
}

// approver has one worker, so that one request's Cluster is there before the next is reviewed.
type approver struct {
	reviewer
	cache client.Reader
}

func (a approver) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	csr := &certificatesv1.CertificateSigningRequest{}
	if err := a.cache.Get(ctx, request.NamespacedName, csr); err != nil || len(csr.Status.Conditions) > 0 || !isAgentRequest(csr) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	decision := certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: "AutoApproved", Message: "The hub approved the certificate of an agent.",
	}
	var why rejection
	switch err := a.review(ctx, csr); {
	case errors.As(err, &why):
		decision.Type, decision.Reason, decision.Message = certificatesv1.CertificateDenied, "AutoDenied", why.Error()
	case err != nil:
		return reconcile.Result{}, err
	}
	csr.Status.Conditions = append(csr.Status.Conditions, decision)
	if err := a.live.SubResource("approval").Update(ctx, csr); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	klog.FromContext(ctx).Info("Decided on an agent's certificate", "requester", csr.Spec.Username, "decision", decision.Type, "why", decision.Message)
	return reconcile.Result{}, nil
}
