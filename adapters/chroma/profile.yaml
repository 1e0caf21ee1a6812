# yaml-language-server: $schema=../../fixtures/schemas/profile.json
kind: profile
format: 1
name: chroma
summary: A Chroma server, with embeddings from an OpenAI-compatible endpoint.
call_seconds: 180

options:
  embedding_url: {}  # The base URL, ending in /v1.
  embedding_model: {default: all-MiniLM-L6-v2}
  embedding_key: {env: EMBEDDING_API_KEY, default: "", secret: true}
  api_key: {env: CHROMA_API_KEY, default: ""}
  tenant: {default: default_tenant}
  database: {default: default_database}
  version: {default: unstated}  # The server's own /version says 1.0.0 in release 1.5.9.

http:
  url: http://127.0.0.1:8000
  headers: {X-Chroma-Token: "{{ options.api_key or omit }}"}

embeddings:
  url: "{{ options.embedding_url }}"
  model: "{{ options.embedding_model }}"
  headers: {Authorization: "{{ 'Bearer ' ~ options.embedding_key if options.embedding_key else omit }}"}

candidate:
  name: Chroma
  version: "{{ options.version }}"
  storage: A scope is a collection, and a fact is a document with its embedding. An update replaces both in place.
  conflict_rule: An update takes no precondition. One whose id is not in the collection is acknowledged and ignored.
  limits:
    - The client chooses the ids, and each add has a new one. An id made from the text would keep a repeat from standing twice.
    - The server's log was not read.
    - Recall returns the 10 nearest documents, as a query does by default.
  claims:
    - text: An update with an id that the collection doesn't have is ignored, with an error in the log.
      source: docs.trychroma.com/docs/collections/update-data, as of release 1.5.9
      disclaims: [updates-of-deleted-facts-are-ignored]
    - text: A record is unique by the id that the client gives it, and not by its document.
      source: Adding Data to Chroma Collections, in the documentation as of release 1.5.9
      disclaims: [no-duplicates]
    - text: Deleting a record removes its document, embedding and metadata, and can't be undone.
      source: docs.trychroma.com/docs/collections/delete-data, as of release 1.5.9
      promises: [deleted-stays-gone]

record: {id: id, text: text, metadata: metadata}

outcomes:
  - {status: 2xx, then: applied}
  - {status: [400, 401, 403, 404, 413, 422], then: failed}

operations:
  create_scope:
    request: POST /api/v2/tenants/{{ options.tenant }}/databases/{{ options.database }}/collections
    body: {name: "{{ scope }}"}
    scope: id

  add:
    request: POST /api/v2/tenants/{{ options.tenant }}/databases/{{ options.database }}/collections/{{ scope }}/add
    body: &document
      ids: ["{{ write.key }}"]
      documents: ["{{ write.text }}"]
      embeddings: ["{{ embedding }}"]
      metadatas: "{{ [write.metadata] if write.metadata else omit }}"

  batch:
    request: POST /api/v2/tenants/{{ options.tenant }}/databases/{{ options.database }}/collections/{{ scope }}/add
    each: {vector: "{{ embedding }}", metadata: "{{ write.metadata or none }}"}
    body:
      ids: "{{ writes | map(attribute='key') }}"
      documents: "{{ writes | map(attribute='text') }}"
      embeddings: "{{ each | map(attribute='vector') }}"
      metadatas: "{{ each | map(attribute='metadata') }}"

  update:
    request: POST /api/v2/tenants/{{ options.tenant }}/databases/{{ options.database }}/collections/{{ scope }}/update
    body:
      <<: *document
      ids: ["{{ base.id }}"]

  delete:
    request: POST /api/v2/tenants/{{ options.tenant }}/databases/{{ options.database }}/collections/{{ scope }}/delete
    body: {ids: ["{{ record.id }}"]}

  delete_where:
    request: POST /api/v2/tenants/{{ options.tenant }}/databases/{{ options.database }}/collections/{{ scope }}/delete
    each: &condition {"{{ key }}": "{{ value }}"}
    body:
      where: &all "{{ {'$and': each} if each | length > 1 else each | first }}"  # `$and` takes two or more.

  records: &records
    request: POST /api/v2/tenants/{{ options.tenant }}/databases/{{ options.database }}/collections/{{ scope }}/get
    body: &page {include: [documents, metadatas], limit: 100, offset: "{{ page }}"}
    items: "rows({id: ids, text: documents, metadata: metadatas})"
    paging: {by: offset, more: "length(ids) == `100`"}
    outcomes: &removed [{status: 404, matches: "Collection .* does not exist", then: empty}]

  records_where:
    <<: *records
    each: *condition
    body: {<<: *page, where: *all}

  recall: &recall
    request: POST /api/v2/tenants/{{ options.tenant }}/databases/{{ options.database }}/collections/{{ scope }}/query
    body: &nearest {query_embeddings: ["{{ embedding }}"], include: [documents, metadatas]}
    items: "rows({id: ids[0], text: documents[0], metadata: metadatas[0]})"
    outcomes: *removed

  recall_where:
    <<: *recall
    each: *condition
    body: {<<: *nearest, where: *all}

  clear:  # The one request that takes the collection's name, and not its id.
    request: DELETE /api/v2/tenants/{{ options.tenant }}/databases/{{ options.database }}/collections/{{ scope_name }}
    outcomes: *removed
