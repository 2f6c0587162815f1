package propagation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// maxListed keeps the list of retained copies on a Cluster well within the limit on annotations.
const maxListed = 64 << 10

// followsTemplate reports whether w, which may be nil, has to know what becomes of its template.
func followsTemplate(w *flotillav1alpha1.Withdrawal) bool {
	return w != nil && (w.Spec.LastPlacement != nil || slices.ContainsFunc(w.Spec.Entries, withdrawal.OutlivesTemplate))
}

// followTemplate returns the entries with the cause TemplateDeleted on those whose template has been deleted since.
// It is for a template with no binding; the end of a binding does the same.
func (p *pass) followTemplate(ctx context.Context) ([]withdrawal.Entry, error) {
	entries := p.entries()
	for _, entry := range p.entries() {
		// A template that waits for its finalizers may yet ask to orphan its copies.
		if !withdrawal.OutlivesTemplate(entry) || p.template != nil && p.template.GetUID() == entry.TemplateUID {
			continue
		}
		deleted, err := p.deleted(ctx, entry.TemplateUID, nil)
		if err != nil {
			return nil, err
		}
		if deleted {
			_, orphaned := p.orphaning.Get(entry.TemplateUID)
			var spec *workv1alpha2.BindingSpec
			if last := p.withdrawal.Spec.LastPlacement; last != nil && last.TemplateUID == entry.TemplateUID {
				spec = last.Spec
			}
			entries = withdrawal.TemplateDeleted(entries, p.afterDeletion(entry.TemplateUID, orphaned, spec))
		}
	}
	return entries, nil
}

// announceRetained records an Event for each copy that has been retained since before.
func (p *pass) announceRetained(before *flotillav1alpha1.Withdrawal) {
	for _, entry := range p.entries() {
		known := func(was withdrawal.Entry) bool { return was.Cluster == entry.Cluster && withdrawal.Retained(was) }
		if p.shadow || !withdrawal.Retained(entry) || slices.ContainsFunc(before.Spec.Entries, known) {
			continue
		}
		var about runtime.Object = p.withdrawal
		if p.template != nil {
			about = p.template
		}
		p.Recorder.Warning(about, "CopyRetained", fmt.Sprintf("%s is no longer wanted on %s (%s), and is retained there: %s. karmadactl prune deletes it.",
			p.key, entry.Cluster, entry.Cause, entry.Retained))
	}
}

// listOnUnjoining writes a copy that an unjoin has released for its data onto the Cluster, where unjoin reads it.
func (p *pass) listOnUnjoining(ctx context.Context, reports map[string]workv1alpha1.WorkStatus) error {
	for _, entry := range p.entries() {
		report := reports[entry.Cluster]
		if p.shadow || entry.Cause != workv1alpha1.CauseUnjoin || report.Retained == "" || report.Withdrawn != withdrawal.Token(entry) {
			continue
		}
		line := fmt.Sprintf("%s: %s\n", p.key, strings.ReplaceAll(report.Retained, "\n", " "))
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			var cluster clusterv1alpha1.Cluster
			if err := p.Client.Get(ctx, client.ObjectKey{Name: entry.Cluster}, &cluster); err != nil {
				return err
			}
			listed := cluster.Annotations[flotillav1alpha1.RetainedAnnotation]
			if len(listed) > maxListed {
				line = "and more, which have the annotation " + flotillav1alpha1.RetainedAnnotation + " on the member\n"
			}
			if cluster.UID != entry.ClusterUID || strings.Contains(listed, line) {
				return nil
			}
			metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, flotillav1alpha1.RetainedAnnotation, listed+line)
			return p.Client.Update(ctx, &cluster)
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("listing a retained copy on its Cluster: %w", err)
		}
	}
	return nil
}
