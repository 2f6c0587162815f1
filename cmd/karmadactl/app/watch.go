package app

import (
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/printers"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/flotilla-federation/flotilla/pkg/kube/clustertable"
)

// rewatchDelay keeps a server that ends every watch at once from being asked in a tight loop.
const rewatchDelay = time.Second

// watch prints what the clusters have, and then their changes, until none of them can be watched any more.
func (g *fleetGet) watch(targets []target) error {
	replies := ask(g.cmd.Context(), targets, func(t target) (found, error) { return g.read(g.request(t).SingleResourceType().Do()) })
	watched := slices.DeleteFunc(slices.Clone(replies), func(r reply[found]) bool { return r.err != nil || len(r.value.infos) == 0 })
	outcome := exitStatus(g.cmd, replies)
	if len(watched) == 0 {
		return outcome
	}
	kind := watched[0].value.infos[0].Mapping
	printer, err := g.ToPrinter(kind, nil, g.AllNamespaces && isNamespaced(kind), false)
	if err != nil {
		return err
	}
	out := &feed{options: g, printer: printer, out: printers.GetNewTabWriter(g.Out), columns: map[string][]metav1.TableColumnDefinition{}}
	for _, r := range watched {
		for _, info := range r.value.infos {
			if g.WatchOnly {
				break
			}
			if err := out.add(r.cluster, watch.Added, info.Object); err != nil {
				return err
			}
		}
	}
	if err := out.flush(watch.Added); err != nil {
		return err
	}

	var group sync.WaitGroup
	for _, r := range watched {
		group.Go(func() {
			err := follow(r.value, func(event watch.Event) error { return out.print(r.cluster, event) })
			out.mu.Lock()
			defer out.mu.Unlock()
			g.cmd.PrintErrf("Warning: %s: no longer watched: %v\n", r.cluster, err)
		})
	}
	group.Wait()
	return cmdutil.ErrExit
}

// follow hands on the changes since an answer until that fails. A watch that the server ends is taken up again.
func follow(since found, handle func(watch.Event) error) error {
	listed := since.infos[len(since.infos)-1].ResourceVersion
	version := listed
	if since.named {
		// An object's own version may be too old to start from. This starts with the object as it is now.
		version = ""
	}
	for ; ; time.Sleep(rewatchDelay) {
		watcher, err := since.result.Watch(version)
		if err != nil {
			return err
		}
		for event := range watcher.ResultChan() {
			if event.Type == watch.Error {
				err = apierrors.FromObject(event.Object)
			} else if latest, _ := meta.NewAccessor().ResourceVersion(event.Object); latest != listed {
				listed, err = latest, handle(event)
			}
			if err != nil {
				watcher.Stop()
				return err
			}
		}
		if !since.named {
			version = listed
		}
	}
}

// feed prints the events of several clusters under one header.
type feed struct {
	options *fleetGet
	printer printers.ResourcePrinter

	mu  sync.Mutex
	out interface {
		Write([]byte) (int, error)
		Flush() error
	}
	table clustertable.Table
	// columns are each cluster's, which it sends only with the first event of a watch.
	columns map[string][]metav1.TableColumnDefinition
}

func (f *feed) print(cluster string, event watch.Event) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.add(cluster, event.Type, event.Object); err != nil {
		return err
	}
	return f.flush(event.Type)
}

func (f *feed) add(cluster string, change watch.EventType, obj runtime.Object) error {
	if !f.options.IsHumanReadablePrinter {
		return eachObject(obj.(runtime.Unstructured), func(item *unstructured.Unstructured) error {
			clustertable.Mark(item, cluster)
			return f.write(change, item)
		})
	}
	table, err := asTable(obj)
	if err != nil {
		return err
	}
	if len(table.ColumnDefinitions) > 0 {
		f.columns[cluster] = table.ColumnDefinitions
	}
	table.ColumnDefinitions = f.columns[cluster]
	f.table.Add(cluster, table)
	return nil
}

func (f *feed) flush(change watch.EventType) error {
	var err error
	if table := f.table.Take(); len(table.Rows) > 0 {
		err = f.write(change, table)
	}
	return errors.Join(err, f.out.Flush())
}

func (f *feed) write(change watch.EventType, obj runtime.Object) error {
	if f.options.OutputWatchEvents {
		obj = &metav1.WatchEvent{Type: string(change), Object: runtime.RawExtension{Object: obj}}
	}
	return f.printer.PrintObj(obj, f.out)
}
