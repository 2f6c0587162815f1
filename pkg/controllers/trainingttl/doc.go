// Package trainingttl deletes finished training jobs from the hub when their time is up. Their copies go with them.
package trainingttl
