# yaml-language-server: $schema=../../fixtures/schemas/profile.json
kind: profile
format: 1
name: mcp-memory-service
summary: The mcp-memory-service MCP server on SQLite, with versioned updates.
call_seconds: 180
startup_seconds: 120

options:
  command: {default: memory server}
  # Tags work in every release but ignore case. A `store` is exact, but before release 12 an update loses it.
  # `auto` goes by the release that the server states.
  scope_by: {default: auto, choices: [auto, tag, store]}

mcp:
  command: ["{{ options.command | words }}"]
  install: uv tool install mcp-memory-service --with onnxruntime --with "tokenizers<1"
  cwd: "{{ workdir }}"
  env:
    MCP_MEMORY_BASE_DIR: "{{ workdir }}"
    MCP_MEMORY_STORAGE_BACKEND: sqlite_vec
    MCP_MEMORY_SQLITE_PATH: "{{ workdir }}/memory.db"
    MCP_MEMORY_USE_ONNX: "1"
    MCP_MEMORY_ONNX_ALLOW_DOWNLOAD: "0"
    MCP_MEMORY_OFFLINE: "1"
    MCP_MDNS_ENABLED: "false"
    MCP_QUALITY_SYSTEM_ENABLED: "false"
  warm_up: {tool: memory_search, arguments: {query: warm-up}}

candidate:
  storage: >-
    Each session is a server process, and all share one database. A scope is a
    {{ 'store' if options.scope_by == 'store' or (options.scope_by == 'auto' and server.major >= 12) else 'tag' }}.
    A versioned update stores a new memory, whose id is its text's hash, and marks the old one superseded.
  conflict_rule: From release 11.15, an update of a memory that is already superseded is refused.
  limits:
    - Every memory has a `conversation_id`, without which the product refuses texts that are merely similar.
    - The product's conflict tag takes two texts with nearly the same meaning and different letters. Two of the kit's
      texts that state the same value differ by their tokens, so they stand for a fact and its rewording.
    - Its filters take tags, types and dates, and no other metadata, so none was tried.
  isolated_by_adapter: >-
    {{ omit if options.scope_by == 'store' or (options.scope_by == 'auto' and server.major >= 12)
    else 'tagging each memory with its scope, and filtering by tag' }}
  claims:
    - text: A versioned update goes through only while the old version is current, so that history can't fork.
      source: The comments in `update_memory_versioned`, release 12.4.0
      promises: [stale-writes-refused, no-silent-overwrite]
      only_if: "{{ server.major >= 12 }}"
    - text: An update names a memory by the hash of its text, so a text that was deleted and stored again is the same memory.
      source: The arguments of `memory_update`, release 12.4.0
      disclaims: [stale-writes-refused, no-silent-overwrite]
      when: changed-back
    - text: An update takes a memory's hash, and no store or tag to hold it to.
      source: The arguments of `memory_update`, release 12.4.0
      disclaims: [scopes-are-isolated]
      when: foreign-id
    - text: An exact duplicate is refused, even with a `conversation_id`, and even if the first copy is in another store.
      source: The arguments of `memory_store`, and `_exact_duplicate_message` in its source, release 12.4.0
      promises: [no-duplicates]
      disclaims: [copies-cross-scopes]
    - text: A deletion only marks a memory as deleted. Its row stays until a purge.
      source: The docstrings of `delete` and `purge_deleted` in its SQLite storage, release 12.4.0
      disclaims: [deleted-text-is-on-disk]

record:
  id: content_hash
  text: content

# Most failures come as prose, without the error flag.
outcomes:
  - {matches: "^(Memory stored successfully|Versioned update successful|Successfully deleted)", then: applied}
  - {matches: "^Failed versioned update: .*Duplicate content detected", then: failed}
  - {matches: "is no longer current|Duplicate content detected", then: conflict}
  - {matches: "^Not stored: |^(Failed versioned update|Error): Memory .* not found", then: failed}
  - {matches: "database is locked", then: unknown}

operations:
  add:
    tool: memory_store
    arguments:
      content: "{{ write.text }}"
      conversation_id: "{{ scope }}"
      store: &store "{{ scope if options.scope_by == 'store' or (options.scope_by == 'auto' and server.major >= 12) else omit }}"
      metadata: "{{ write.metadata | merge({'tags': [scope]}) }}"

  update:
    tool: memory_update
    arguments:
      content_hash: "{{ base.id }}"
      versioned: true  # Without it, the product reports success and drops the new text.
      updates:
        content: "{{ write.text }}"
        metadata: "{{ omit if write.metadata is none else write.metadata }}"

  delete:
    tool: memory_delete
    arguments: {content_hash: "{{ record.id }}", store: *store}

  clear:
    tool: memory_delete
    arguments: {tags: ["{{ scope }}"], store: *store}
    outcomes:
      - {matches: "^Successfully deleted|^Error: Unknown error$", then: ok}  # The second: nothing had the tag.
      - {matches: ".", then: unavailable}

  records:
    tool: memory_list
    arguments:
      tags: &tags "{{ omit if options.scope_by == 'store' or (options.scope_by == 'auto' and server.major >= 12) else [scope] }}"
      store: *store
      page: "{{ page }}"
      page_size: 100
    items: memories
    record:
      status: >-
        (contains(keys(metadata), 'superseded_by') && 'superseded')
        || (contains(tags, 'conflict:unresolved') && 'disputed') || `null`
      metadata: metadata
    paging: {by: number, first: 1, more: has_more, total: total}

  recall:
    tool: memory_search
    arguments: {query: "{{ query.question }}", tags: *tags, store: *store}
    pattern: '^\d+\. (?P<content>(?s:.*?))\n   Hash: (?P<content_hash>[0-9a-f]{64})\n   Created: (?P<rest>.*)$'
    skip: '\A(Found \d+ memories|No memories found) .*$'
    record:
      status: (contains(rest, 'conflict:unresolved') && 'disputed') || `null`
