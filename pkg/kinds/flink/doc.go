// Package flink describes the FlinkDeployment of the Apache Flink operator.
package flink
