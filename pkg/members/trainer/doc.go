// Package trainer runs the training jobs of one cluster, by applying what package training decides. A process may run
// one for each of many clusters, so it registers nothing globally.
package trainer
