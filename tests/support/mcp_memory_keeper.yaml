# yaml-language-server: $schema=../../fixtures/schemas/profile.json
# Written from the README of release 0.14.1, as a buyer would. The server makes no network call.
kind: profile
format: 1
name: mcp-memory-keeper

options:
  command: {default: mcp-memory-keeper}
  data: {}  # Left to itself, the server writes under the user's HOME.

mcp:
  command: ["{{ options.command | words }}"]
  env: {DATA_DIR: "{{ options.data }}/{{ scope }}"}
  warm_up: {tool: context_status}

candidate:
  storage: Each session is a server process, and those of one scope share a database. A fact is an item under a key.
  isolated_by_adapter: giving each scope a data folder, since the search for questions can't be held to a channel

record: {id: key, text: value}

outcomes:
  - {matches: '^Saved: |"totalDeleted": 1\b', then: applied}
  - {matches: '"totalDeleted": 0\b', then: failed}

operations:
  add:
    tool: context_save
    arguments: {key: "{{ write.key }}", value: "{{ write.text }}"}

  update:
    tool: context_save
    arguments: {key: "{{ base.id }}", value: "{{ write.text }}"}

  delete:
    tool: context_batch_delete
    arguments: {keys: ["{{ record.id }}"]}

  clear:
    tool: context_batch_delete
    arguments: {keyPattern: "*"}
    outcomes:
      - {matches: '"totalDeleted"', then: ok}

  records:
    tool: context_get
    arguments: {limit: 100, offset: "{{ page }}"}
    items: items
    paging: {by: offset, more: pagination.hasMore, total: pagination.total}
    outcomes:
      - {matches: ^No matching context found$, then: empty}

  # The README gives this tool for questions in natural language. `context_search` takes only a part of the text.
  recall:
    tool: context_semantic_search
    arguments: {query: "{{ query.question }}"}
    pattern: '^\d+\. \[[\d.]+% match\]\n   Key: (?P<key>.*)\n   Value: (?P<value>.*)\n, Priority: \w+$'
    skip: '\A(Found \d+ results|No results found) for.*$'
