openapi: 3.1.0
info:
  title: The memaccept plain HTTP protocol
  version: "1"
  description: >-
    What `--adapter=http` speaks. Ids, revisions and cursors are opaque strings, fully percent-encoded
    in URLs. A scope exists from its first write; an unknown one lists and recalls as empty. For a
    write, 409 and 412 are a conflict; 408, 5xx and an unreadable 2xx leave the outcome unknown; any
    other 4xx means that it was surely not applied.
paths:
  /info:
    get:
      operationId: info
      responses:
        "200":
          description: What the store says about itself.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
  /scopes/{scope}:
    parameters: [{$ref: "#/components/parameters/scope"}]
    delete:
      operationId: clear
      responses:
        "204": {description: The scope and all in it are gone.}
        "501": {$ref: "#/components/responses/NotOffered"}
  /scopes/{scope}/records:
    parameters: [{$ref: "#/components/parameters/scope"}]
    get:
      operationId: records
      parameters:
        - {name: cursor, in: query, description: Left out for the first page., schema: {type: string}}
        - name: where
          in: query
          description: With the offer `filter`. It is sent with every page.
          content: {application/json: {schema: {$ref: "#/components/schemas/Where"}}}
      responses:
        "200":
          description: A page, possibly empty, of all that is current or disputed. Only a null `next` ends the list.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Records"
                  - {required: [next], properties: {next: {type: [string, "null"]}}}
    post:
      operationId: add
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Write"
                - properties:
                    expires_in:
                      type: number
                      exclusiveMinimum: 0
                      description: With the offer `expiry`. The store removes the record after so many seconds.
      responses:
        "201": {$ref: "#/components/responses/Record"}
        "400": {$ref: "#/components/responses/BadRequest"}
  /scopes/{scope}/batch:
    parameters: [{$ref: "#/components/parameters/scope"}]
    post:
      operationId: batch
      description: With the offer `batch`. Each record is an add.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [records]
              properties:
                records: {type: array, items: {$ref: "#/components/schemas/Write"}}
      responses:
        "201":
          description: The stored records, in the same order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Records"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
  /scopes/{scope}/delete:
    parameters: [{$ref: "#/components/parameters/scope"}]
    post:
      operationId: delete_where
      description: With the offer `filter`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [where], properties: {where: {$ref: "#/components/schemas/Where"}}}
      responses:
        "204": {description: Every record that matches is gone.}
        "400": {$ref: "#/components/responses/BadRequest"}
  /scopes/{scope}/records/{record}/append:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/record"}]
    post:
      operationId: append
      description: >-
        With the offer `append`. The text becomes the old one, a line break and the new one. There is
        no base, so two appends at once must both stay.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [text, actor], properties: {text: {type: string}, actor: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Record"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "404": {description: The scope has no such record.}
        "409": {description: "The record is disputed, so it has no one text to append to."}
  /scopes/{scope}/records/{record}:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/record"}]
    put:
      operationId: update
      description: A rival that is kept gets 200 too. `metadata` replaces, and is kept when left out.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Write"
                - {required: [base_revision], properties: {base_revision: {type: [string, "null"]}}}
      responses:
        "200": {$ref: "#/components/responses/Record"}
        "409": {description: The base is stale and the write was refused.}
        "501": {$ref: "#/components/responses/NotOffered"}
    delete:
      operationId: delete
      responses:
        "204": {description: The record is gone.}
        "501": {$ref: "#/components/responses/NotOffered"}
  /scopes/{scope}/records/{record}/history:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/record"}]
    get:
      operationId: history
      responses:
        "200":
          description: Every revision, in the store's own order, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Records"}}}
        "501": {$ref: "#/components/responses/NotOffered"}
  /scopes/{scope}/records/{record}/resolve:
    parameters: [{$ref: "#/components/parameters/scope"}, {$ref: "#/components/parameters/record"}]
    post:
      operationId: resolve
      description: Stores a new revision that supersedes the rivals.
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text, actor, chosen, seen]
              properties:
                text: {type: string}
                actor: {type: string}
                chosen: {type: [string, "null"], description: "The chosen revision, or null if it is not stored."}
                seen: {type: array, items: {type: string}, description: The revisions that the operator read.}
      responses:
        "200": {$ref: "#/components/responses/Record"}
        "409": {description: There is a revision that the operator has not seen.}
        "501": {$ref: "#/components/responses/NotOffered"}
  /scopes/{scope}/recall:
    parameters: [{$ref: "#/components/parameters/scope"}]
    post:
      operationId: recall
      description: "`where` is sent only with the offer `filter`."
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [question]
              properties: {question: {type: string}, where: {$ref: "#/components/schemas/Where"}}
      responses:
        "200":
          description: What an agent would be given.
          content: {application/json: {schema: {$ref: "#/components/schemas/Records"}}}
  /scopes/{scope}/answer:
    parameters: [{$ref: "#/components/parameters/scope"}]
    post:
      operationId: answer
      requestBody: {$ref: "#/components/requestBodies/Question"}
      responses:
        "200":
          description: The product's own answer, and what it retrieved for it.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Records"
                  - {required: [answer], properties: {answer: {type: string}}}
        "501": {$ref: "#/components/responses/NotOffered"}
components:
  parameters:
    scope: {name: scope, in: path, required: true, schema: {type: string}}
    record: {name: record, in: path, required: true, schema: {type: string}}
    key:
      name: Idempotency-Key
      in: header
      description: >-
        A store may ignore it. One that honours it does so within the scope: the same key in another
        scope is another write.
      schema: {type: string}
  requestBodies:
    Question:
      required: true
      content:
        application/json:
          schema: {type: object, required: [question], properties: {question: {type: string}}}
  responses:
    Record:
      description: The stored record.
      content: {application/json: {schema: {$ref: "#/components/schemas/Record"}}}
    BadRequest: {description: "The request is malformed, and nothing was changed."}
    NotOffered: {description: The store doesn't offer this operation.}
  schemas:
    Info:
      type: object
      required: [protocol, name, version]
      properties:
        protocol: {const: 1}
        name: {type: string}
        version: {type: string}
        offers:
          type: array
          items: {type: string}
          description: Any of `filter`, `batch`, `append` and `expiry`. Other names are ignored.
        storage: {type: string}
        conflict_rule: {type: string}
        rule: {enum: [last-write-wins, first-write-wins, actor-ranking]}
        settle_seconds: {type: number, minimum: 0, maximum: 600}
        rewrites_text: {type: boolean}
        isolated_by_adapter:
          type: string
          description: >-
            For a shim over a product that has no scopes: how the shim makes them. It completes
            "The adapter provides this, by ...".
        claims: {type: array, items: {$ref: "#/components/schemas/Claim"}}
    Claim:
      type: object
      description: Something that the vendor promises or disclaims. It tells a bug from a gap, and never changes a verdict.
      required: [text, source]
      anyOf:
        - {required: [promises], properties: {promises: {minItems: 1}}}
        - {required: [disclaims], properties: {disclaims: {minItems: 1}}}
      additionalProperties: false
      properties:
        text: {type: string, minLength: 1}
        source: {type: string, minLength: 1, description: "Where the vendor says so, and for which version."}
        promises: {$ref: "#/components/schemas/Ids"}
        disclaims: {$ref: "#/components/schemas/Ids"}
        when:
          description: The one circumstance that the claim is limited to.
          enum:
            [nothing-special, other-records, old-base, after-resolution, repeated-text, after-removal, many-changes, crowd,
             special-text, size, concurrent, changed-back, fault, awkward-question, own-question, reserved-key,
             typed-metadata, unlisted-id, shared-key, expiry, append, batch, similar-names, scope-in-metadata,
             foreign-id, null]
    Ids:
      type: array
      description: Ids of guarantees or findings, or `all`.
      items: {type: string, pattern: "^[a-z0-9]+(-[a-z0-9]+)*$"}
    Where:
      type: object
      description: A record matches if its current metadata has every key, with exactly that value.
      additionalProperties: {type: [string, number, boolean]}
    Write:
      type: object
      required: [text, actor]
      properties:
        text: {type: string}
        actor: {type: string}
        metadata: {type: object}
    Record:
      type: object
      description: Rivals may share an id and differ in revision. Unknown fields are ignored.
      required: [id, text]
      properties:
        id: {type: string}
        text: {type: string}
        revision: {type: [string, "null"]}
        status: {enum: [current, disputed, superseded, null]}
        actor: {type: [string, "null"]}
        based_on: {type: [string, "null"]}
        metadata: {type: [object, "null"]}
    Records:
      type: object
      required: [records]
      properties:
        records: {type: array, items: {$ref: "#/components/schemas/Record"}}
