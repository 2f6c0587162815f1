// Package training describes TFJob and PyTorchJob, and decides the life cycle of a job on a member from values alone.
// The life cycle is the same for both kinds. What is particular to TensorFlow or PyTorch is behind the framework
// interface.
package training
