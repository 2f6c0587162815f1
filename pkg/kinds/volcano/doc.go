// Package volcano describes the Job of the Volcano batch scheduler.
package volcano
