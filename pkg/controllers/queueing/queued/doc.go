// Package queued is what the queue's controllers have in common: work queues, caches, Events and reads of the API.
package queued
