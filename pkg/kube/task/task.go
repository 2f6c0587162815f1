package task

import "context"

// Task is a goroutine that can be stopped and waited for. A nil Task is one that does not run.
type Task struct {
	// Cancel asks the goroutine to return, and does not wait for it.
	Cancel context.CancelFunc
	done   chan struct{}
}

// Start calls run in a new goroutine.
func Start(ctx context.Context, run func(context.Context)) *Task {
	ctx, cancel := context.WithCancel(ctx)
	t := &Task{Cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(t.done)
		run(ctx)
	}()
	return t
}

// Stop cancels the goroutine, and waits for it to return.
func (t *Task) Stop() {
	if t != nil {
		t.Cancel()
		<-t.done
	}
}

// Notify wakes the goroutine that receives from c, and never blocks. c must have a buffer of one, so that a notification
// is not lost while that goroutine is busy.
func Notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
