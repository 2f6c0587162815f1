apiVersion: v2
name: operator
description: A cluster add-on with what such charts bring, such as webhooks, an APIService and cluster-wide RBAC.
version: 1.0.0
