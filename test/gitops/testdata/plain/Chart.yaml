apiVersion: v2
name: plain
description: A chart that knows nothing of the hub
version: 1.0.0
