# yaml-language-server: $schema=../schemas/policy.json
kind: policy
format: 1
name: keep-conflict
extends: keep-conflict
