# yaml-language-server: $schema=../fixtures/schemas/profile.json
kind: profile
format: 1
name: supermemory
summary: The hosted Supermemory service.
call_seconds: 180
caveats:
  - This profile has not yet been run against the live service. It was checked against the supermemory 5.0.1 SDK.

options:
  api_key: {env: SUPERMEMORY_API_KEY}
  # The service's own default, dynamic, can take minutes for each write. Instant is billed as one more operation.
  dreaming: {default: instant, choices: [instant, dynamic]}
  settle_seconds: {default: 2}
  pace_seconds: {default: 0.25}

http:
  url: https://api.supermemory.ai
  headers: {Authorization: "Bearer {{ options.api_key }}"}

candidate:
  name: Supermemory
  version: unversioned API
  storage: >-
    A scope is a namespace. A model extracts memories from each document, and a correction is one more document.
  conflict_rule: The service decides whether a new memory is a later version of another. No write takes a precondition.
  rewrites_text: true
  settle_seconds: "{{ options.settle_seconds }}"
  pace_seconds: "{{ options.pace_seconds }}"
  limits:
    - The settle time of {{ options.settle_seconds }} s is an option of this profile, not the vendor's statement.
    - Only memories were read. The service also keeps each document, so one that makes no memory counts neither as kept
      nor as lost, and forgetting a memory leaves its document.
    - Appending to a document and replacing one were not tested.
  claims:
    - text: Every operation on content is held to one namespace, which isolates its memories.
      source: The README of the supermemory 5.0.1 SDK
      promises: [scopes-are-isolated]
    - text: Forgetting a memory takes it out of ordinary recall, and keeps its audit history.
      source: The docstring of `memories.forget` in the supermemory 5.0.1 SDK
      promises: [deleted-stays-gone]
      disclaims: [deleted-is-erased]

record: {id: id, text: memory}

outcomes:
  - {status: [400, 401, 402, 403, 404, 422], then: failed}
  - {status: 409, then: unknown}  # No request has a precondition, so this says nothing of a stale base.

operations:
  add: &document
    request: POST /ns/{{ scope }}/document
    body:
      content: "{{ write.text }}"
      dreaming: "{{ options.dreaming }}"
      metadata: "{{ write.metadata or omit }}"
    outcomes: [{status: 2xx, then: pending}]
    poll:
      request: GET /ns/{{ scope }}/document/{{ reply.id }}
      first_seconds: 0.005
      outcomes:
        - {status: 404, then: unknown}  # The namespace was removed meanwhile.
        - {where: "system.status == 'failed'", then: unknown}  # It may have stored a part.
        - {where: "system.status == 'done' && system.dreamingStatus == 'done'", then: applied}
        - {where: system.status && system.dreamingStatus, then: pending}
    confirm:
      request: GET /ns/{{ scope }}/document/{{ reply.id }}
      query: {include: memories}
      where: memories
      otherwise: Supermemory kept the document and lists no memory from it, and this profile reads only memories.

  update: *document

  delete:
    request: DELETE /ns/{{ scope }}/memories
    body: {ids: ["{{ record.id }}"]}
    outcomes:
      - {status: 2xx, where: errors || count == `0`, then: failed}
      - {status: 2xx, where: count, then: applied}

  records:
    request: POST /ns/{{ scope }}/list/memories
    query: {page: "{{ page }}", limit: 100}
    body: {}
    items: memories
    record:
      revision: version
      status: (isLatest == `false` || isForgotten) && 'superseded' || isLatest && 'current'
    paging: {by: number, first: 1, more: pagination.currentPage < pagination.totalPages, total: pagination.totalItems}

  recall:
    request: POST /ns/{{ scope }}/search
    body: {query: "{{ query.question }}", searchMode: memories}
    items: results
    record:
      status: isLatest == `false` && 'superseded' || isLatest && 'current'

  clear:
    request: DELETE /ns/{{ scope }}
    outcomes:
      - {status: 404, then: ok}  # A namespace exists from its first document.
      - {status: 409, then: unavailable}
